"""Collective Knowledge: its experiment entries, and the table that its web front end shows."""
