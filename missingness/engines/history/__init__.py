"""A period's counts against those of earlier ones: for monitor, backtest, drift and baselines."""
