"""`doctor`: checks that change nothing, each with the way to mend it."""
