"""Games that users write as a function of the state: chains, and games with choices."""
