"""Reading rows from wherever they live, and turning them into a `Table`."""
