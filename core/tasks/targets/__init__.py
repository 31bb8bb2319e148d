"""Outlining, ranking and explaining targets."""
