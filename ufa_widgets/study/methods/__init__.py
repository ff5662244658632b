"""The public methods of `Study`, by topic."""
