"""Anomaly thresholds by extreme value theory. `analysis.analyse` runs the whole method."""
