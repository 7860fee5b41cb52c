"""Limits on time and memory, the units of their estimates, and progress."""

from exactprob.limits.guard import Cost as Cost
from exactprob.limits.guard import Limits as Limits
from exactprob.limits.guard import Way as Way
from exactprob.limits.guard import choose_method as choose_method
from exactprob.limits.guard import current as current
from exactprob.limits.guard import preference as preference
from exactprob.limits.guard import require as require
from exactprob.limits.guard import set_limits as set_limits
from exactprob.limits.guard import using as using
from exactprob.limits.guard import within as within
from exactprob.limits.units import capped as capped
from exactprob.limits.units import gcd as gcd
from exactprob.limits.units import multiplication as multiplication
from exactprob.limits.units import splitting as splitting
