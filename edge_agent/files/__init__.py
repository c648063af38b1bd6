"""The file path: chunks are joined, parsed in worker processes and judged."""
