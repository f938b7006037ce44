"""Tables of related strings, and their files. Nothing here knows a model."""
