"""Benchmarks and the commands that make the shipped weights."""
