"""Weights of evidence (Bonham-Carter, Agterberg and Wright, 1989), classic and graded."""
