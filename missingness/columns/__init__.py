"""What a column means: its holes, placeholders, role, personal values and periods."""
