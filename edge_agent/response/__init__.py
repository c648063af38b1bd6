"""Choosing a response to a finding."""
