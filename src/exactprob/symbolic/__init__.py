"""Our own SymPy objects, and the bridge between SymPy expressions and FLINT's polynomials."""
