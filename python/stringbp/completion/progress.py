"""How long work on a table reports its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Told the stage, the work done in it, and its work in all."""
