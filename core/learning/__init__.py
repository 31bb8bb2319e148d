"""What every method shares: the learner interface, training data and model files."""
