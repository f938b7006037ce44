"""Graphical models over strings."""
