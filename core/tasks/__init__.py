"""Whole jobs from files to files: one module for each tool's work."""
