"""Checkpoint actions that add the findings to GX's own alerts. Each `type` is stored.

Each runs GX's action on a copy of itself whose renderer is wrapped, so that a custom renderer still
works, and replaces only the method that sends.
"""

from gx_missingness.actions.mail import MissingnessEmailAction
from gx_missingness.actions.slack import MissingnessSlackAction
from gx_missingness.actions.teams import MissingnessTeamsAction

__all__ = ["MissingnessEmailAction", "MissingnessSlackAction", "MissingnessTeamsAction"]
