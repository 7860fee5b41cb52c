"""Exact, symbolic probability.

>>> from exactprob import Fermat
>>> Fermat(9, 5).probability()
31/32
"""

import lazy_loader

from exactprob.migration import keep_old_addresses

__version__ = "0.3.0"

# The names of __init__.pyi load on first use, so that `exactprob --help` does not wait for SymPy.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("plot", "stats")]  # Those are modules.

keep_old_addresses()
