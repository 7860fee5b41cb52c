"""Markov chains, Markov decision processes and stochastic games, from functions of the state."""
