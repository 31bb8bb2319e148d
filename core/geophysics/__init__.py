"""Transforms of gridded surveys, on arrays."""
