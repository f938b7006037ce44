"""A module for each file format and for each layout of a table."""
