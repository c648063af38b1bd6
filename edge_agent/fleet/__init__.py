"""The agent as a member of a fleet: releases in, updates and telemetry out."""
