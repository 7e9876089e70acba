"""Great Expectations plugin."""
