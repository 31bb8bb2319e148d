"""Applying a saved model to other rasters."""
