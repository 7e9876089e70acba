"""How many missing values a fitted model can bear."""
