"""An experiment as a table: which run each row shows, its columns, groups, order and cells."""
