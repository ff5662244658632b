"""The rule language: conditions, parser, evaluator, similarity and exports."""
