"""Fitting, applying and combining models."""
