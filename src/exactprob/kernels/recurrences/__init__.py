"""Linear recurrences with polynomial coefficients: finding one, and solving it."""
