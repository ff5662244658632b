"""What refits on other rows say about a model."""
