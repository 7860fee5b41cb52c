"""Integer, polynomial and ball arithmetic on FLINT. Nothing here knows SymPy."""
