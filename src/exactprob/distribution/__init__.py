"""Finite distributions, and their arithmetic."""

from exactprob.distribution.distribution import Distribution

__all__ = ["Distribution"]
