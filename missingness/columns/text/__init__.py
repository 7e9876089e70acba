"""Numbers and dates that are held as text, in a file or in a frame."""
