"""What verify_samples is built from: counting the samples, and the cells to count them in."""
