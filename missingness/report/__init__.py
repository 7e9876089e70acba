"""Results as plots and as one HTML page. Nothing here computes a statistic."""
