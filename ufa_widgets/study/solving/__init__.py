"""The result for a state, and keeping it up to date in the background."""
