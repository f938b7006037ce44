"""Feature templates, in the notation of CRF++ with functions added: `%x[-1,0].lower/%x[0,1]`."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from stringbp import _core
from stringbp.errors import InputError
from stringbp.storage import StrPath, read_lines
from stringbp.tagging.sequences import Columns

BIAS = "bias"


def _shape(text: str) -> str:
    """Such as Xx-d for Mid-1990."""
    kinds = (
        "d" if c.isdigit() else "X" if c.isupper() else "x" if c.isalpha() else c for c in text
    )
    return "".join(kind for kind, _ in groupby(kinds))


_FUNCTIONS: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "shape": _shape,
    **{f"prefix{n}": itemgetter(slice(n)) for n in range(1, 10)},
    **{f"suffix{n}": itemgetter(slice(-n, None)) for n in range(1, 10)},
}
_NAME = re.compile(r"U[^:%]*:")
_CELL = re.compile(r"%x\[\s*([-+]?\d{1,6})\s*,\s*(\d{1,6})\s*\]((?:\.\w+)*)")


class Cell(NamedTuple):
    distance: int
    column: int
    functions: tuple[str, ...]


@cache
def parse(template: str) -> tuple[Cell, ...]:
    if template == BIAS:
        return ()
    body = template[name.end() :] if (name := _NAME.match(template)) else template
    cells = []
    for part in body.split("/"):
        if not (match := _CELL.fullmatch(part.strip())):
            raise InputError(
                f"{template!r} is not a template; write {BIAS}, or cells such as %x[-1,0] or "
                "%x[0,0].lower with / between them"
            )
        functions = tuple(match[3].split(".")[1:])
        if unknown := [name for name in functions if name not in _FUNCTIONS]:
            raise InputError(
                f"{template!r} has the unknown function {unknown[0]!r}; "
                "choose from lower, shape, prefix1 to prefix9 and suffix1 to suffix9"
            )
        cells.append(Cell(int(match[1]), int(match[2]), functions))
    return tuple(cells)


def read_templates(path: StrPath) -> list[str]:
    """From a file with one a line. Skips comments, and the line `B`: label pairs always count."""
    templates = []
    for number, line in enumerate(read_lines(path), start=1):
        if (template := line.partition("#")[0].strip()) in ("", "B"):
            continue
        try:
            parse(template)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        templates.append(template)
    if not templates:
        raise InputError(f"{path}: holds no templates; write one a line, such as %x[0,0]")
    return templates


def default_templates(columns: int = 1) -> list[str]:
    """For a word in the first column, and tags such as parts of speech in any other."""

    def word(distance: int) -> str:
        return f"%x[{distance},0].lower"

    templates = [BIAS, "%x[0,0]", *map(word, range(-2, 3))]
    templates += [f"{word(-1)}/{word(0)}", f"{word(0)}/{word(1)}"]
    templates += [f"%x[{distance},0].shape" for distance in (-1, 0, 1)]
    templates += [f"{word(0)}.suffix{n}" for n in (1, 2, 3, 4)]
    templates += [f"{word(0)}.prefix{n}" for n in (1, 2, 3)]
    templates += [f"{word(distance)}.suffix2" for distance in (-1, 1)]
    for column in range(1, columns):
        tags = [f"%x[{distance},{column}]" for distance in range(-2, 3)]
        templates += ["/".join(tags[i : i + n]) for n in (1, 2, 3) for i in range(6 - n)]
        templates += [f"{word(0)}/{tag}" for tag in tags[1:4]]
        templates += [f"{word(distance)}/{tags[2]}" for distance in (-1, 1)]
    return templates


def normalized(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def expand(
    templates: Iterable[str], tokens: Columns, names: _core.Vocabulary, grow: bool
) -> _core.Items:
    """Applies each function once for each distinct text; the core does the rest.

    An attribute's name begins with its template's number, which is shorter than its text.
    """
    numbers: dict[tuple[int, tuple[str, ...]], int] = {}
    patterns = [
        (
            str(number),
            [
                (numbers.setdefault(cell[1:], len(numbers)), cell.distance)
                for cell in parse(template)
            ],
        )
        for number, template in enumerate(templates)
    ]

    @cache
    def texts(column: int, functions: tuple[str, ...]) -> Sequence[str]:
        if not functions:
            return list(map(normalized, tokens.columns[column].texts()))
        return list(map(_FUNCTIONS[functions[-1]], texts(column, functions[:-1])))

    views = [(tokens.columns[view[0]], _core.Column(texts(*view))) for view in numbers]
    texts.cache_clear()
    return _core.expand_templates(patterns, views, tokens.raw_offsets, names, grow)
