"""What carries an action out. Each has a file, and a row in `response/assembly.py`."""
