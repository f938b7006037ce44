"""Pronunciation lexicons, as CMUdict, Kaldi and the Montreal Forced Aligner (MFA) write them."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from stringbp.tables.io.sheet import Sheet, Verbatim
from stringbp.tables.io.text_files import TAB, TextFormat
from stringbp.tables.options import LEXICON_SUFFIXES
from stringbp.tables.spelling import look_segmented

_STYLE = "lexicon"
_COMMENT = re.compile(r";;;|#(\s|$)")
_VARIANT = r"(?P<variant>\(\d+\))?"
# A whole number between spaces may be a phone, as in SAMPA.
_NUMBERS = r"(?:\s+\d*\.\d+(?:e-?\d+)?(?=\s|$)|\t\d+(?=\t))*"
_REST = rf"(?P<gap>{_NUMBERS}\s+|$)(?P<phones>(?!#\s).*?|)(?P<comment>\s*(?<=\s)#\s.*|\s*)"
_BY_SPACES = re.compile(rf"(?P<word>\s*\S+?){_VARIANT}{_REST}")
_BY_TABS = re.compile(rf"(?P<word>[^\t]+?){_VARIANT}(?=\t|$){_REST}")
_ENOUGH_ENTRIES = 10


class Style(NamedTuple):
    """How a lexicon writes its entries.

    Attributes:
        gap: What follows the word.
        is_numbered: Whether a word's later entries are written as in `word(2)`.
        is_weighted: Whether a probability stands before the phones.
    """

    gap: str = " "
    is_numbered: bool = True
    is_weighted: bool = False


@dataclass(frozen=True)
class LexiconFormat(TextFormat):
    """Gives each entry the cells word and phones. The rest of its line is kept for writing.

    Attributes:
        has_spaces: Whether a space may end the word. Otherwise only a tab does.
    """

    style: Style = Style()  # noqa: RUF009
    has_spaces: bool = True

    def parsed(self, cells: Sequence[str]) -> Sequence[str]:
        line = TAB.join(cells)
        pattern = _BY_SPACES if self.has_spaces and len(cells) == 1 else _BY_TABS
        if not line.strip() or _COMMENT.match(line) or not (entry := pattern.fullmatch(line)):
            return cells if line.startswith(TAB) else [Verbatim.of("", line, _STYLE)]
        word, variant, gap, phones, comment = entry.groups()
        if variant:
            word = Verbatim.of(word, word + variant, _STYLE)
        if gap != self._gap(word) or not phones:
            if not phones and comment.strip():
                gap, comment = gap[:-1], gap[-1:] + comment
            phones = Verbatim.of(phones, gap + phones, _STYLE)
        return [word, phones, Verbatim.of("", comment, _STYLE)] if comment else [word, phones]

    def _gap(self, word: str, weight: float = 1.0) -> str:
        gap = TAB if " " in word.strip() else self.style.gap
        return f"{gap}{max(round(weight, 4), 0.0001)}{gap}" if self.style.is_weighted else gap

    def alternative(self, word: str, phones: str, rank: int, weight: float) -> Sequence[str]:
        raw = f"{word}({rank})" if self.style.is_numbered else word
        gap = self._gap(word, weight)
        return [Verbatim.of(word, raw, _STYLE), Verbatim.of(phones, gap + phones, _STYLE)]

    def _is_plain(self, records: Sequence[Sequence[str]]) -> bool:
        return False

    def _line(self, sheet: Sheet, record: int) -> str:
        cells = sheet.records[record]
        if any(cell.strip() for cell in cells[2:]) or any("\n" in cell for cell in cells):
            raise sheet.error(record, "a lexicon holds a word and its phones; write .csv or .tsv")
        gaps = ("", self._gap(cells[0]) if len(cells) > 1 and cells[1] else "", "")
        return "".join(
            cell.raw if isinstance(cell, Verbatim) and cell.style == _STYLE else gap + cell
            for gap, cell in zip(gaps, cells, strict=False)
        )


def with_alternatives(
    sheet: Sheet, format: object, lists: Mapping[int, Sequence[tuple[str, float]]], mark: str
) -> Sheet:
    """Adds a line for each but the first of the candidates of some records.

    Their weights are relative to the first, as Kaldi and MFA have them.
    """
    lexicon = format if isinstance(format, LexiconFormat) else LexiconFormat()
    additions = {
        record: [
            lexicon.alternative(sheet.text(record, 0), mark + form, rank, p / (found[0][1] or 1))
            for rank, (form, p) in enumerate(found[1:], 2)
        ]
        for record, found in lists.items()
    }
    return sheet.extended(additions)


def _entries(sheet: Sheet) -> list[re.Match[str]]:
    """The first lines that have something after their first word."""
    lines = (TAB.join(sheet.records[record]) for record in sheet.sample())
    matches = (
        (_BY_TABS if TAB in line else _BY_SPACES).fullmatch(line)
        for line in lines
        if not _COMMENT.match(line)
    )
    return [entry for entry in matches if entry and entry["phones"]]


def are_pronunciations(words: Sequence[str], outputs: Sequence[str]) -> bool:
    """Whether the outputs spell the words out in a few short tokens that recur."""
    tokens = Counter(token for output in outputs for token in output.split())
    is_spelled_out = tokens.total() >= 0.5 * sum(map(len, words)) and look_segmented(outputs, 2.2)
    are_words = sum(word.split()[0] in tokens for word in words) <= len(words) / 2
    return is_spelled_out and are_words and not look_segmented(words)


def has_entries(sheet: Sheet) -> bool:
    entries = _entries(sheet)
    return are_pronunciations([e["word"] for e in entries], [e["phones"] for e in entries])


def is_lexicon(sheet: Sheet) -> bool:
    """Whether a text file is a lexicon, and more than pairs with a tab between them."""
    entries = _entries(sheet)
    if Path(sheet.name).suffix.lower() in LEXICON_SUFFIXES and entries:
        return all(TAB not in entry["phones"] for entry in entries)
    is_common = len(entries) >= min(_ENOUGH_ENTRIES, len(sheet.sample()) / 2)
    is_pairs = all(entry["gap"].strip(" ") == TAB and not entry["variant"] for entry in entries)
    is_table = any(TAB in entry["phones"] for entry in entries)
    return is_common and not is_pairs and not is_table and has_entries(sheet)


def style_of(sheet: Sheet) -> Style | None:
    if not (entries := _entries(sheet)):
        return None
    ((gap, _),) = Counter(re.split(r"\S", entry["gap"])[0] for entry in entries).most_common(1)
    has_repeats = len({entry["word"] for entry in entries}) < len(entries)
    is_cmudict = TAB not in gap and not has_repeats and not sheet.name.endswith(".txt")
    is_numbered = is_cmudict or any(entry["variant"] for entry in entries)
    is_weighted = sum(bool(entry["gap"].strip()) for entry in entries) > len(entries) / 2
    return Style(gap, is_numbered and not is_weighted, is_weighted)
