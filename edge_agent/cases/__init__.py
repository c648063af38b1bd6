"""The life of findings and incidents. Their state is kept here alone, and all views mirror it."""
