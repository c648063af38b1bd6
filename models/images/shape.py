"""The sizes that all members of a fleet agree on. Together they keep a message under 1 MB."""

SIDE = 224  # of a byte image, in pixels
WIDTH = 512  # features of a file
COMPONENTS = 128
MAX_FAMILIES = 40
MAX_HEADS = 16
