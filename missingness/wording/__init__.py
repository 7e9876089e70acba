"""Every sentence of a result, from the engines' records. Nothing reads a sentence back."""
