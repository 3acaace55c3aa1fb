"""Files turned into datasets. Readers never open the store."""
