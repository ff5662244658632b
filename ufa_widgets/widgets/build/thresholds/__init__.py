"""The variables and their sliders."""
