"""What is minimised, in the user's terms and in the search's."""
