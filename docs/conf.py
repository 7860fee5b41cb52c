"""Sphinx's settings. The notebooks are shown with the outputs that they were committed with."""

from dataclasses import is_dataclass
from functools import partial

import exactprob

project = "exactprob"
release = exactprob.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx_click"]
html_theme = "furo"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"
exclude_patterns = ["**/.ipynb_checkpoints"]
autodoc_member_order = "bysource"
autodoc_typehints = "none"

# Sphinx finds the docstrings of fields in a class's module, which must then be the one it is in.
for result in filter(is_dataclass, map(partial(getattr, exactprob), exactprob.__all__)):
    result.__module__ = result.__init__.__module__
