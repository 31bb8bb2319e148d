"""The Gaussian process: ground is prospective where it, and its surroundings, resemble the deposits' ground."""
