"""The page: a folder for each tab. Panels send edits to the study and redraw from it."""
