"""A model on data that it has never seen."""
