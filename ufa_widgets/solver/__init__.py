"""The objective, the search for rules and the integer program."""
