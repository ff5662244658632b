"""The page: one panel a file. Panels send edits to the study and redraw from it."""
