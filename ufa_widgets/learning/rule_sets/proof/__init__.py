"""Showing that no model is better."""
