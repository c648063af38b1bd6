"""The only package that imports torch. Services run it in a child process."""
