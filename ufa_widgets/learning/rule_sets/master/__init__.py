"""The master problem: its linear relaxation and the integer program."""
