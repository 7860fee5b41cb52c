"""Expressions, sentences and tables as text, LaTeX and HTML. Nothing here knows a problem."""
