"""What the text of a cell means: a hole, a form that does not exist, or one or more forms."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product

from stringbp.tables.options import NO_VARIANTS

DASHES = frozenset("-–—")
ABSENT_MARKS = DASHES | {"--", "#DEF#", "n/a", "N/A", "NA"}
UNKNOWN = "?"
"""A hole in any file, unless the file spells forms with it."""
PARALEX_UNKNOWN = "#MISSING#"

_SEPARATORS = ",;~/"
_BRACKETS = re.compile(r"\(([^()]*)\)")
_SPACE_IN_FORM = re.compile(f"[^{_SEPARATORS}] [^{_SEPARATORS}]")
_ALIKE = 0.7
_MAX_OPTIONAL_FORMS = 8


@dataclass(frozen=True)
class Conventions:
    """How one table writes its cells.

    Attributes:
        hole_marks: The first is the one to write. Empty until the table's cells have decided.
        absent: The marks of a form that does not exist.
        variants: What separates a cell's alternatives: "none", or None for the usual signs.
    """

    hole_marks: tuple[str, ...] = ()
    absent: frozenset[str] = ABSENT_MARKS
    variants: str | None = None

    @cached_property
    def may_have_variants(self) -> Callable[[str], object]:
        """A test that is false of most texts, and far quicker than `alternatives`."""
        declared = f"|{re.escape(self.variants)}" if self.variants else ""
        return re.compile(f"[{_SEPARATORS}(]{declared}").search

    def alternatives(self, text: str, segmented: bool, may_be_phrase: bool) -> tuple[str, ...]:
        """Returns the forms that a cell lists.

        With `may_be_phrase`, as in "and/or", only parts that are alike count as variants.
        """
        if self.variants == NO_VARIANTS:
            return (text,)
        parts = [text]
        if self.variants:
            parts = [part.strip() for part in text.split(self.variants)]
        else:
            for sign in _SEPARATORS:
                parts = [p for part in parts for p in _split(part, sign, segmented, may_be_phrase)]
        listed = (part for part in parts if part and part not in self.absent)
        return tuple(dict.fromkeys(f for part in listed for f in _with_options(part, segmented)))


def _split(text: str, sign: str, segmented: bool, may_be_phrase: bool) -> list[str]:
    parts = [part.strip() for part in text.split(sign)]
    if len(set(parts)) < 2 or not all(parts) or any(p.count("(") != p.count(")") for p in parts):
        return [text]
    if text.count(f" {sign} ") == len(parts) - 1:
        return parts
    ends_a_word = sign in ",;" and text.count(f"{sign} ") == len(parts) - 1
    if segmented:  # Tokens such as "a/b" and "O~" are symbols.
        return parts if ends_a_word else [text]
    from rapidfuzz.distance import Indel

    are_alike = all(Indel.normalized_similarity(parts[0], part) >= _ALIKE for part in parts)
    are_words = all(len(part) > 1 and not _SPACE_IN_FORM.search(part) for part in parts)
    is_list = are_words and not may_be_phrase and (ends_a_word or sign == "/")
    return parts if are_alike or is_list else [text]


def _with_options(text: str, segmented: bool) -> list[str]:
    """Spells out optional parts, as in "kuk(h)". A number or a word in brackets is a remark."""
    pieces = _BRACKETS.split(text)  # The text in brackets is at the odd places.
    if len(pieces) == 1 or not "".join(pieces[::2]).strip():
        return [text]
    choices = [[piece] for piece in pieces]
    for place in range(1, len(pieces), 2):
        is_apart = not (pieces[place - 1][-1:] + pieces[place + 1][:1]).strip()
        is_remark = pieces[place].isdigit() or (is_apart and not segmented)
        choices[place] = [""] if is_remark else ["", pieces[place]]
    spellings = islice(product(*choices), _MAX_OPTIONAL_FORMS)
    return [" ".join("".join(spelling).split()) for spelling in spellings]
