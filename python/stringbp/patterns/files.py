"""Files of word classes, and of patterns with a number each."""

import math
import re
import unicodedata
from collections.abc import Iterator

from stringbp.errors import InputError
from stringbp.patterns.notation import tidy
from stringbp.storage import StrPath, read_lines

_BROWN_LINE = re.compile(r"([01]+)\s+(\S+)\s+\d+")


def read_classes(path: StrPath) -> dict[str, str]:
    """Reads lines of `word class`, or the `bits word count` that Brown clustering writes."""
    classes: dict[str, str] = {}
    for where, line in _filled_lines(path):
        brown = _BROWN_LINE.fullmatch(line.strip())
        fields = [brown[2], brown[1]] if brown else line.split()
        if len(fields) != 2:
            raise InputError(
                f"{where}: expected a word and its class with a tab between them, not {line[:40]!r}"
            )
        word, name = fields
        if classes.setdefault(word, name) != name:
            raise InputError(
                f"{where}: {word!r} is in the classes {classes[word]} and {name}; keep one line "
                "for each word, with the word first"
            )
    return classes


def read_scores(path: StrPath) -> dict[str, float]:
    """Reads lines of `pattern TAB number`. Lines of notes start with a tab, and are passed over."""
    scores: dict[str, float] = {}
    for where, line in _filled_lines(path):
        written, tab, number = line.rstrip().partition("\t")
        if not written and not _is_number(number.rpartition("\t")[2]):
            continue
        if not (tab and _is_number(number)):
            raise InputError(
                f"{where}: expected a pattern, a tab and a number such as -0.25, not {line[:60]!r}"
            )
        try:
            pattern = tidy(written)
        except InputError as error:
            raise InputError(f"{where}: {error}") from None
        if scores.setdefault(pattern, float(number)) != float(number):
            raise InputError(f"{where}: {pattern!r} is listed before with another number")
    return scores


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False


def _filled_lines(path: StrPath) -> Iterator[tuple[str, str]]:
    lines = read_lines(path)
    if not any(map(str.strip, lines)):
        raise InputError(f"{path}: is empty")
    for number, line in enumerate(lines, start=1):
        if line.strip():
            yield f"{path}, line {number}", unicodedata.normalize("NFC", line)
