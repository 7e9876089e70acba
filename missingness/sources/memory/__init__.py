"""Tables in memory, counted and sampled with NumPy."""
