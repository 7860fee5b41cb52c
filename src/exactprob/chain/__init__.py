"""Games that users write as a step function."""
