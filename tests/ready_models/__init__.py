"""The ready models, one module each. tests/write_models.py saves them into algorithms/models."""
