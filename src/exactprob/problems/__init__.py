"""The classic problems: a class for each, beside its arithmetic."""
