"""The statistics. Engines read a `Table` of arrays, and know no frame library."""
