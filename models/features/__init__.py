"""From events and files to the rows that models score."""
