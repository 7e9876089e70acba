"""The public functions. Each joins a source, an engine and a verdict."""
