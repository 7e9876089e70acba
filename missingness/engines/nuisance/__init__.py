"""Models that predict some responses from some columns: for `given`, MI-US and drift."""
