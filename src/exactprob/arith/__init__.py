"""Exact numbers and enclosures: read, evaluated and rounded."""
