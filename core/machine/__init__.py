"""Forests, boosting and neural networks. scikit-learn fits them, and numpy alone applies them."""
