"""What a person touches: command line, configuration and demo."""
