"""Tables of samples, as laboratories deliver them."""
