"""Models near the solver's own, and what the expert's lines cost."""
