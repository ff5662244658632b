"""What the page shows of a study, as plain data."""
