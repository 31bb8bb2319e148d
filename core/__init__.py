"""The methods: numpy arrays in, small result objects out."""
