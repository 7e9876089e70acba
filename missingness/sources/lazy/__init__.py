"""Lazy frames, counted and sampled by their own engine through narwhals."""
