"""What keeps one bad agent from steering a round. The rules that it applies are in `rules`."""
