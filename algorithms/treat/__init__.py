"""Treat evidence: classes, and their correction."""
