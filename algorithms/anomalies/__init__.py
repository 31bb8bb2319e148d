"""Anomalies: thresholds by extreme value theory."""
