"""Graphical models over strings.

Public names are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stringbp.errors import BudgetError as BudgetError
    from stringbp.errors import DivergenceError as DivergenceError
    from stringbp.errors import InputError as InputError
    from stringbp.errors import StringBPError as StringBPError
    from stringbp.tables.evaluation import evaluate as evaluate
    from stringbp.tables.evaluation import hold_out as hold_out
    from stringbp.tables.table import Table as Table

_MODULES = {
    "BudgetError": "errors",
    "DivergenceError": "errors",
    "InputError": "errors",
    "StringBPError": "errors",
    "Table": "tables.table",
    "evaluate": "tables.evaluation",
    "hold_out": "tables.evaluation",
}

if not TYPE_CHECKING:  # A type checker that saw these would accept any misspelled name.
    __all__ = list(_MODULES)

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *_MODULES})
