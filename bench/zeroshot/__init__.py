"""Response selection on attacks that the mapper was never shown."""
