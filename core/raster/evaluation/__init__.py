"""Testing and comparing maps, and outlining their targets."""
