"""The choices that decide how a sheet is read."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from stringbp.errors import InputError

LAYOUTS = ("unimorph", "pairs", "wide")
HOLE_MARKS = {"empty": ("",), "question": ("?",), "both": ("", "?")}
ALL = "all"
DECODINGS = ("best", "edit-distance")
DEFAULT_NBEST = 5
WORD_FILE_KINDS = ("auto", "list", "text")
EXPORT_FORMATS = ("openfst", "hfst", "foma")
RULE_KINDS = ("auto", "paradigms", "sounds")
DEFAULT_QUESTIONS = 20
DEFAULT_EXPORT_THRESHOLD = 0.5
DEFAULT_THRESHOLD = 0.1
EFFORTS = ("low", "normal", "high")
FACTORS = ("edit", "bilstm", "seq2seq")
INFERENCES = ("bp", "anneal")


@dataclass(frozen=True)
class Options:
    """See `Table.read`. None leaves a choice to the sheet's contents."""

    layout: str | None = None
    holes: str | None = None
    id: str | None = None
    segmented: str | Collection[str] | None = None

    def __post_init__(self) -> None:
        for name, choices in (("layout", LAYOUTS), ("holes", HOLE_MARKS)):
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} cannot be {value!r}; choose from {', '.join(choices)}")

    def inheriting(self, like: Mapping[str, Any]) -> "Options":
        """These options, with those left open taken from a table's `reading`."""
        return replace(self, **{n: like.get(n) for n, value in vars(self).items() if value is None})
