"""Other tables than a study's own: new versions of it, and cohorts."""
