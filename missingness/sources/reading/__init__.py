"""From any source to what an engine reads."""
