"""How a running service takes over an edit of its configuration."""
