"""Training the response policy, in simulation: a gateway gives no reward."""
