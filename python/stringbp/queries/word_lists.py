"""The words of a file that `analyze` is given: a list, or running text."""

import re
import unicodedata
from collections.abc import Mapping
from statistics import fmean

from stringbp.completion.model import TableModel
from stringbp.errors import InputError
from stringbp.storage import StrPath, read_text
from stringbp.tables.names import Names
from stringbp.tables.side_files import read_words

_APOSTROPHES = "'’"
_JOINERS = "-" + _APOSTROPHES


def read_word_file(path: StrPath, encoding: str) -> str:
    text = read_text(path, encoding, remedy="name its --encoding").removeprefix("\ufeff")
    if not text.strip():
        raise InputError(f"{path}: has no words; write one on each line, or some running text")
    return text


def listed_lemmas(files: Mapping[str, StrPath], model: TableModel) -> dict[str, float]:
    """The counts in the word list of the model's root. No other column may have a list."""
    columns = model.fitted.columns
    root = columns.root_name
    for name in files:
        if Names(columns.names).find(name) != root:
            raise InputError(
                f"--words {name}: the lemmas are in the column {root!r}; name that one"
            )
    return {word: count for path in files.values() for word, count in read_words(path).items()}


def words_in(text: str, model: TableModel, kind: str) -> list[str]:
    """Returns the words in order. In a list each is a line, up to any tab, and may hold spaces.

    Args:
        kind: "list", "text" or "auto". A file is text if its lines have more words on average than
            any form that the model knows.
    """
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    entries = [line.partition("\t")[0].strip() for line in lines]
    known = [form for row in model.fitted.data.rows for form in row.forms if isinstance(form, str)]
    if kind == "auto" and known:
        longest = max(len(form.split()) for form in known)
        kind = "text" if fmean(len(entry.split()) for entry in entries) > longest else "list"
    if kind == "text":
        # An apostrophe at a word's edge is a quotation mark, unless known forms have it there.
        edges = {symbol for form in known for symbol in form[:1] + form[-1:]}
        return _tokens(text, "".join(set(_JOINERS) - edges.intersection(_APOSTROPHES)))
    return entries


def _tokens(text: str, stripped: str) -> list[str]:
    """Splits at spaces, punctuation and symbols. What has no letter is no word."""
    breaks = {c for c in set(text) if unicodedata.category(c)[0] in "PS"}.difference(_JOINERS)
    tokens = re.split(rf"(?:--|[\s{re.escape(''.join(breaks))}])+", text)
    return [token.strip(stripped) for token in tokens if any(map(str.isalpha, token))]
