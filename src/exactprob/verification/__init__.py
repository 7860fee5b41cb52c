"""Floating-point solvers and simulations, checked against the exact answers."""
