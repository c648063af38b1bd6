"""From a round's model to a signed release: the check, the trials and the format."""
