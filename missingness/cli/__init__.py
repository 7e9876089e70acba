"""The `missingness` command: arguments in; text and an exit code out."""

from missingness.cli.commands import main

__all__ = ["main"]
