"""Rows to learn from or judge on: the table, its outcome, weights, splits and folds."""
