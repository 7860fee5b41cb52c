"""Recurrences and formulas, guessed from the first terms of a sequence."""
