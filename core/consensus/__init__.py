"""Several methods' maps in one: the mean of their area ranks."""
