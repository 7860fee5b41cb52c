"""A result against the truth, and the report on many."""
