"""A pair's state, its log of edits, storage, evaluation and background solving."""
