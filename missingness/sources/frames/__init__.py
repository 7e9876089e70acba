"""Data frames as sources: pandas, Arrow, polars, ibis and Spark."""
