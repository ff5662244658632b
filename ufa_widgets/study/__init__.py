"""A pair's state, its log of edits and background solving."""
