"""Fitting a points score: choosing its items, then their whole points. docs/points.md gives the method."""
