"""The built-in coefficients, from which each table's own fit starts.

They are in coefficients.json, which benchmarks/coefficients.py fits to public training sets.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any

PATH = Path(__file__).with_suffix(".json")


@cache
def section(name: str) -> dict[str, Any]:
    """The coefficients of one part of the model, which callers must not change."""
    return dict(json.loads(PATH.read_text(encoding="utf-8"))[name])
