"""The rule language: conditions, parser, evaluator and similarity."""
