"""What the learners that set deposits against a sample of the ground share: features, examples and calibration."""
