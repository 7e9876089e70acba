"""The procedure of Bhave, Ranganath and Perotte (2020): draw masks, and refit for each."""
