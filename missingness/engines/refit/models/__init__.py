"""The density models whose log loss estimates an entropy."""
