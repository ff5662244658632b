"""The points score and its figures."""
