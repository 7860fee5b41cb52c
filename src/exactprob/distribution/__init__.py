"""Finite distributions."""

from exactprob.distribution.finite import Distribution as Distribution
from exactprob.distribution.finite import table_of as table_of
from exactprob.distribution.finite import trusted as trusted
