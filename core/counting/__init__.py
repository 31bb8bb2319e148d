"""Cells in memory, and counting them by class, range and unique condition."""
