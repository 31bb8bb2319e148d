"""Drill holes: their paths, their intervals, intercepts and sections."""
