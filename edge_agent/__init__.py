"""The gateway process: pipeline, incidents, response, local learning and state."""
