"""Geochemical samples and their anomalies."""
