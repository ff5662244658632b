"""A model in other languages. Each must agree with the evaluator on every row."""
