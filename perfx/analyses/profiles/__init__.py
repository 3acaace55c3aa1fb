"""What profiles say: seconds by function, and the change between two."""
