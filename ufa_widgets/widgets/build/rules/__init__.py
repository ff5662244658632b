"""The expert's rules and the solver's options."""
