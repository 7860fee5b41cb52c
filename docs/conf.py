"""Sphinx's settings. The notebooks are shown with the outputs that they were committed with."""

from exactprob import __version__

project = "exactprob"
release = __version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx_click"]
html_theme = "furo"
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"
exclude_patterns = ["**/.ipynb_checkpoints"]
autodoc_member_order = "bysource"
autodoc_typehints = "none"
