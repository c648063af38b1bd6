"""`vedette demo`: the real processes on an embedded broker."""
