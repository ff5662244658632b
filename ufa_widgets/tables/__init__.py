"""Reading files, column types, the outcome, splits and built-in data sets."""
