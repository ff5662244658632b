"""The kinds of edit. Each topic's file checks a request, changes the state, and words the step."""

# Importing a kind lets the log replay it.
from . import carried, columns, evidence, items, options, outcome, rules, thresholds  # noqa: F401
