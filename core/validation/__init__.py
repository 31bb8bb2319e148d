"""How well maps find deposits, how deposits lie, and which patches of a map are targets."""
