"""The log of edits: its order, its file, and the states that it leads through."""
