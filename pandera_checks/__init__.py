"""Pandera checks."""
