"""The edit factor's feature templates, and their notation, which docs/edit-factor.md describes.

The numbers here are those of `Atom::Kind` and `Sharing` in cpp/edit/transducer/features.h.
"""

import re
from collections.abc import Sequence

from stringbp.errors import InputError

LOCAL_TEMPLATES = (
    "symbol[0]",
    "symbol[-1] symbol[0]",
    "symbol[0] symbol[1]",
    "symbol[-1] symbol[0] symbol[1]",
    "broad[-1] symbol[0] broad[1]",
    "previous",
    "previous symbol[0]",
    "region",
)
"""Templates narrow enough for the factor to be exported as a transducer."""

DEFAULT_TEMPLATES = (
    ": pair target source parallels all",
    # Windows around the position.
    "symbol[0] : pair target source parallels all",
    "symbol[-1] : pair target all",
    "symbol[1] : pair target all",
    "symbol[-1] symbol[0] : pair target source parallels all",
    "symbol[0] symbol[1] : pair target source all",
    "symbol[-2] symbol[-1] symbol[0] : pair target source all",
    "symbol[-1] symbol[0] symbol[1] : pair target source all",
    "symbol[0] symbol[1] symbol[2] : pair target source all",
    "symbol[-3] symbol[-2] symbol[-1] symbol[0] : pair target all",
    "symbol[0] symbol[1] symbol[2] symbol[3] : pair target all",
    "symbol[-2] symbol[-1] symbol[0] symbol[1] symbol[2] : target source all",
    "symbol[-4] symbol[-3] symbol[-2] symbol[-1] symbol[0] : target all",
    "symbol[0] symbol[1] symbol[2] symbol[3] symbol[4] : target all",
    "symbol[-2] symbol[-1]",
    "symbol[1] symbol[2]",
    # All that comes before or after it, such as a known prefix or stem.
    "head : pair target",
    "tail : pair source",
    "symbol[0] tail : pair target source",
    # Windows backed off to classes.
    "broad[-2] broad[-1] symbol[0] : pair target all",
    "symbol[0] broad[1] broad[2] : pair target all",
    "broad[-3] broad[-2] broad[-1] broad[0] : pair target",
    "fine[-1] fine[0] fine[1] : pair target all",
    "fine[-2] fine[-1] symbol[0] : pair target",
    # The place in the word.
    "from_end : pair target source parallels all",
    "from_end symbol[0] : pair target source parallels",
    "from_start : pair target source parallels",
    "vowels_after symbol[0] : pair target source all",
    "vowels_before vowels_after broad[0] : pair target",
    # Harmony, reduplication, and the word's two ends.
    "symbol[vowel-1] symbol[0] : pair target all",
    "symbol[vowel-2] symbol[vowel-1] : pair target all",
    "symbol[vowel+1] symbol[0] : pair target all",
    "repeats[-2] repeats[-1] repeats[1] repeats[2] : pair all",
    "symbol[last] symbol[0] : pair source",
    "symbol[last-1] symbol[last] : pair source",
    "symbol[last-2] symbol[last-1] symbol[last] : pair source",
    "symbol[first] : pair target",
    "symbol[first] symbol[first+1] : pair target",
    "symbol[first] symbol[first+1] symbol[first+2] : pair target",
    # The path so far.
    "previous : pair target all",
    "previous symbol[0] : pair source all",
    "written symbol[0] : target all",
    "region : pair target",
    "region from_end",
    "region symbol[0]",
    # What the hidden layer sees.
    ": hidden pair",
    *(f"symbol[{offset}] : hidden source" for offset in range(-4, 5)),
    "symbol[vowel-1] : hidden source",
    "symbol[vowel+1] : hidden source",
    "symbol[last] : hidden source",
    "from_start : hidden source",
    "from_end : hidden source",
    "vowels_before : hidden source",
    "vowels_after : hidden source",
)

Atom = tuple[int, int, int]
"""Its kind, offset and view."""

_VIEWS = ("symbol", "broad", "fine")
_ANCHORS = ("", "first", "last", "vowel")
_REPEATS = len(_ANCHORS)
_PATH = ("previous", "written", "region")
_PLAIN = ("from_start", "from_end", "vowels_before", "vowels_after", "head", "tail", *_PATH)
_SHARING = ("pair", "target", "source", "parallels", "all")
_INDEXED = re.compile(r"(\w+)\[(first|last|vowel|)([-+]?\d{1,2})?\]")


def parse_template(template: str, classes: Sequence[str] = ()) -> tuple[list[Atom], int, bool]:
    """Returns a template's atoms, its sharing, and whether it feeds the hidden layer.

    `classes` names the user's views of symbols.
    """
    atoms, _, marks = (part.split() for part in template.partition(":"))
    names, hidden = set(marks) - {"hidden"} or {"pair"}, "hidden" in marks
    if unknown := names.difference(_SHARING):
        raise InputError(
            f"template {template!r}: {min(unknown)!r} is not one of {(*_SHARING, 'hidden')}"
        )
    if hidden and (of_path := set(atoms).intersection(_PATH)):
        raise InputError(
            f"template {template!r}: the hidden layer sees only the input, so not {min(of_path)!r}"
        )
    parsed = [_parse_atom(atom, (*_VIEWS, *classes), template) for atom in atoms]
    return parsed, sum(1 << _SHARING.index(name) for name in names), hidden


def _parse_atom(atom: str, views: Sequence[str], template: str) -> Atom:
    if atom in _PLAIN:
        return _REPEATS + 1 + _PLAIN.index(atom), 0, 0
    if match := _INDEXED.fullmatch(atom):
        view, anchor, offset = match[1], match[2], int(match[3] or 0)
        if (view, anchor) == ("repeats", ""):
            return _REPEATS, offset, 0
        if view in views and (anchor, offset) != ("vowel", 0):
            return _ANCHORS.index(anchor), offset, views.index(view)
    raise InputError(
        f"template {template!r}: {atom!r} is none of {', '.join(_PLAIN)}, repeats[N], or one of "
        f"{', '.join(views)} at a place such as [-1], [first], [last-1] or [vowel+1]"
    )
