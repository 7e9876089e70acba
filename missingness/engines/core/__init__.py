"""What every engine uses: binnings, indicators, tails and information."""
