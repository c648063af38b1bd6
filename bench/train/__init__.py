"""The commands that make the shipped weights: `python -m bench train_NAME`."""
