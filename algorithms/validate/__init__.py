"""Validate and target: which map to trust, and where to drill."""
