"""Learning a rule set. `engine.py` takes one problem through search, master and proof."""
