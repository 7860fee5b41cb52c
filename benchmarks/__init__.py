"""Speed and memory, as ratios to baselines and peers in one run: ``python -m benchmarks``."""
