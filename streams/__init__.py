"""What travels and how: events, readers, topics, signing and recordings."""
