"""The choices that decide how a sheet is read."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from stringbp.errors import InputError

LAYOUTS = ("unimorph", "pairs", "wide", "long", "lexicon")
HOLE_MARKS = {"empty": ("",), "question": ("?",), "both": ("", "?")}
ALL = "all"
LEXICON_SUFFIXES = (".dict", ".dic", ".lex", ".lexicon")
NO_VARIANTS = "none"
FORMS, CATEGORY, ID, CARRIED = "forms", "category", "id", "carried"
DECODINGS = ("best", "edit-distance")
DEFAULT_NBEST = 5
WORD_FILE_KINDS = ("auto", "list", "text")
EXPORT_FORMATS = ("openfst", "hfst", "foma")
RULE_KINDS = ("auto", "paradigms", "sounds")
DEFAULT_QUESTIONS = 20
DEFAULT_EXPORT_THRESHOLD = 0.5
DEFAULT_THRESHOLD = 0.1
EFFORTS = ("low", "normal", "high")
FACTORS = ("edit", "decoder", "bilstm", "seq2seq")
INFERENCES = ("bp", "anneal")


ColumnNames = str | Collection[str] | None
"""A list of names, or a string of them with commas between."""


@dataclass(frozen=True)
class Options:
    """See `Table.read`. None leaves a choice to the sheet's contents."""

    layout: str | None = None
    holes: str | None = None
    id: str | None = None
    segmented: ColumnNames = None
    forms: ColumnNames = None
    category: ColumnNames = None
    ignore: ColumnNames = None
    variants: str | None = None
    absent: str | Collection[str] | None = None
    long: str | Sequence[str] | None = None
    sheet: str | None = None
    mark: str | None = None

    def __post_init__(self) -> None:
        for name, choices in (("layout", LAYOUTS), ("holes", HOLE_MARKS)):
            if (value := getattr(self, name)) not in (None, *choices):
                raise InputError(f"{name} cannot be {value!r}; choose from {', '.join(choices)}")
        if self.long is not None:
            fields = names_in(self.long, ())
            if len(fields) != 3 or len({*fields} - {"0"}) != 3 or self.layout not in (None, "long"):
                raise InputError("long takes three fields of a long table: ROW,COLUMN,FORM")
        if self.variants == "":
            raise InputError("variants cannot be empty; give a separator such as /, or none")
        mark = self.mark
        if mark is not None and (mark.split() != [mark] or mark[0] in "=+-@#"):
            raise InputError(
                f"{mark!r} cannot mark guesses, since it would be lost, or read as a formula or a "
                "comment; use a sign such as *"
            )

    @property
    def absent_marks(self) -> list[str]:
        return [self.absent] if isinstance(self.absent, str) else list(self.absent or ())

    def has_only_tabs(self, like: Mapping[str, Any]) -> bool:
        """Whether commas and semicolons are text, in a file that is not named `.csv`."""
        return (self.layout or like.get("layout")) in ("pairs", "lexicon")

    def inheriting(self, like: Mapping[str, Any]) -> "Options":
        """These options, with the conventions left open taken from a table's `reading`."""
        # A model that records none is from when every cell but a dash was one form.
        inherited: dict[str, Any] = (
            {"variants": NO_VARIANTS, "absent": [""], **like} if like else {}
        )
        names = ("holes", "segmented", "variants", "absent")
        return replace(self, **{n: inherited.get(n) for n in names if getattr(self, n) is None})


def names_in(names: ColumnNames, columns: Sequence[str]) -> list[str]:
    """Splits a string of names at its commas, except those inside the name of a column."""
    if not isinstance(names, str):
        return list(names or ())
    rest = "" if names == ALL else names
    whole = [column for column in dict.fromkeys(columns) if "," in column and column in rest]
    for column in whole:
        rest = rest.replace(column, "")
    return [*whole, *filter(None, map(str.strip, rest.split(",")))]
