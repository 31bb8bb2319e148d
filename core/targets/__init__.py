"""Patches of a map's best ground, and their outlines."""
