"""Builds the manual: sphinx-build -W docs build/site"""

import logging

# GX logs each method that it registers, and Sphinx would print that.
logging.getLogger("great_expectations").setLevel(logging.WARNING)

project = html_title = "gx-missingness"
extensions = ["myst_parser", "sphinx.ext.autodoc"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3
default_role = "code"
autodoc_typehints = "none"
autodoc_member_order = "bysource"
