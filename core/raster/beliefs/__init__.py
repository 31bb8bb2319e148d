"""Belief maps that need no deposits: from opinions, or from other belief maps."""
