"""Inputs of any length, for the benchmarks of speed."""
