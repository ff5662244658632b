"""Column generation and local search, which find the model."""
