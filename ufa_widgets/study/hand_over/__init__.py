"""What a study gives to its card, its report and its script."""
