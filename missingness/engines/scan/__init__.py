"""Whether an indicator depends on any column, and in which rows."""
