"""Learning a points score."""
