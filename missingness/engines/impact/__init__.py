"""One regression under complete cases, a joint model and a selection model."""
