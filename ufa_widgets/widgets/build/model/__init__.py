"""The goal, the rule set and its figures."""
