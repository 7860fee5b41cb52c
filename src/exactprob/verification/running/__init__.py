"""Cases, and the calls of a solver on them."""
