"""Finite distributions, and their arithmetic."""

from exactprob.distribution.finite import Distribution as Distribution
from exactprob.distribution.finite import trusted as trusted
from exactprob.distribution.finite import weighted as weighted
from exactprob.distribution.questions import chances_of as chances_of
from exactprob.distribution.questions import table_of as table_of
from exactprob.distribution.questions import weights_of as weights_of
