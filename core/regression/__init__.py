"""Logistic regression, and weights of evidence modified by it."""
