"""Testing a copy of a model, such as one that was retyped into a record system."""
