"""Plain records that every step shares. They import nothing above them."""
