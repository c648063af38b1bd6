"""Turn what sensors write into events: `message` reads one record, `files` reads files."""
