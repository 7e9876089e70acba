"""The patterns of missing values, and Little's test."""
