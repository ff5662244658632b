"""The conditions that both forms of model are learned from, and counting their rows."""
