"""Where and when to respond: what the policy sees, and how its answer is read."""
