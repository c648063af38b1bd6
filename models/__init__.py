"""Computation with no bus: features, inference, training and federation maths."""
