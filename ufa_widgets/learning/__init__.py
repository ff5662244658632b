"""From a spec and training rows to a model of either form."""
