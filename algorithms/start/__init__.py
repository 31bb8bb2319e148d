"""For newcomers."""
