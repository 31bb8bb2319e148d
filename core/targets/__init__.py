"""A map's best ground as targets: their patches, peaks and outlines."""
