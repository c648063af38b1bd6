"""Seeded, simulated traffic for training, the demo and tests. No figure is judged on it."""
