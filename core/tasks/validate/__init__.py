"""Testing and comparing maps."""
