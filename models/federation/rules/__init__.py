"""The rules that make one step of many clipped updates, one to a file."""
