"""Turn packets into the events that Zeek would log for them."""
