"""The model that fills the holes in a table. Nothing here knows a file format."""
