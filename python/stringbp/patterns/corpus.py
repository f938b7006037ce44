"""Tokenized sentences, in one language or two, with their words numbered."""

import hashlib
import html
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain, compress, count
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from stringbp import _core
from stringbp.errors import InputError
from stringbp.patterns import notation
from stringbp.patterns.notation import Rows
from stringbp.patterns.options import MAX_LENGTH
from stringbp.storage import StrPath, read_lines, require_parallel

_MOST_UNSPLIT = 0.01


class Side:
    """The sentences of one language.

    Attributes:
        symbols: What each number stands for, as patterns write it.
        members: The words of each class symbol, the most frequent first.
    """

    def __init__(
        self, lines: list[str], classes: Mapping[str, str], clean: Callable[[str], str]
    ) -> None:
        self.lines = lines
        self.lengths = _lengths(lines)
        spellings, words = _number(chain.from_iterable(map(str.split, lines)))
        vocabulary, word_numbers = _number(map(clean, spellings))
        words = word_numbers[words]

        # A word's own line in `classes` beats that of another spelling.
        classes = {**{clean(word): name for word, name in classes.items()}, **classes}
        if classes and classes.keys().isdisjoint(vocabulary):
            raise InputError(
                f"no word of the corpus has a class, only others like {max(classes)!r}; "
                "put the word first on each line, without quotes"
            )
        self.symbols, symbol_numbers = _number(
            notation.class_symbol(classes[word]) if word in classes else notation.word_symbol(word)
            for word in vocabulary
        )
        self.members: dict[str, list[str]] = {}
        for word in np.argsort(-np.bincount(words), kind="stable") if classes else ():
            if vocabulary[word] in classes:
                symbol = self.symbols[symbol_numbers[word]]
                self.members.setdefault(symbol, []).append(vocabulary[word])
        self.words = symbol_numbers[words]
        self.core = _core.PatternCorpus(self.words, self.lengths)

    def number(self, symbol: str) -> int:
        """A symbol that the corpus lacks gets a number that matches nothing."""
        return self._numbers.get(symbol, len(self.symbols))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {symbol: number for number, symbol in enumerate(self.symbols)}


class Corpus:
    """Sentences with spaces between their words, and optionally their sources.

    A line is left out, with its partner, if it is empty or has more than `max_length` words.

    Args:
        classes: A class for some words of the sentences. Those words are replaced by their classes.
        source_classes: The same for the source.
        lowercase: Whether to ignore case.
        unescape: Whether to read `&quot;`, `&apos;` and the like as the characters they stand for.

    Attributes:
        line_numbers: The line of each sentence that was kept, from 1.
        empty_lines: The lines that were left out for being empty.
        long_lines: Those left out for their length.
    """

    def __init__(
        self,
        sentences: Iterable[str],
        source: Iterable[str] | None = None,
        *,
        classes: Mapping[str, str] | None = None,
        source_classes: Mapping[str, str] | None = None,
        lowercase: bool = False,
        unescape: bool = False,
        max_length: int = MAX_LENGTH,
        name: str = "the corpus",
    ) -> None:
        if isinstance(sentences, str) or isinstance(source, str):
            raise InputError("give a list of sentences, or use Corpus.read for a file")
        if not 0 < max_length <= _core.LONGEST_SENTENCE:
            raise InputError(f"the most words in a line must be 1 to {_core.LONGEST_SENTENCE}")
        if source_classes and source is None:
            raise InputError("classes for the source need a source")
        sides = [list(lines) for lines in (sentences, source) if lines is not None]
        sides = require_parallel(sides, [name, "its source"])
        lengths = np.array([_lengths(lines) for lines in sides])
        is_empty, is_long = (lengths == 0).any(axis=0), (lengths > max_length).any(axis=0)
        is_kept = ~(is_empty | is_long)
        if not is_kept.any():
            raise InputError(f"{name}: no line has 1 to {max_length} words; give a sentence a line")

        def clean(word: str) -> str:
            if unescape and word.count("&") == word.count(";") > 0:
                word = "".join(html.unescape(word).split()) or word
            return unicodedata.normalize("NFC", word.lower() if lowercase else word)

        self.name = name
        self.line_numbers = np.flatnonzero(is_kept) + 1
        self.empty_lines = np.flatnonzero(is_empty) + 1
        self.long_lines = np.flatnonzero(is_long & ~is_empty) + 1
        self.target, *others = (
            Side(list(compress(lines, is_kept)), side_classes or {}, clean)
            for lines, side_classes in zip(sides, (classes, source_classes), strict=False)
        )
        self.source = others[0] if others else None

    @classmethod
    def read(cls, path: StrPath, source: StrPath | None = None, **options: Any) -> Self:
        """Reads UTF-8 files with a sentence a line. `options` are those of the constructor."""
        names = [str(name) for name in (path, source) if name is not None]
        sides = require_parallel([read_lines(name) for name in names], names)
        return cls(*sides, **{"name": names[0], **options})

    def __len__(self) -> int:
        return len(self.line_numbers)

    @property
    def sides(self) -> list[Side]:
        return [self.target, self.source] if self.source else [self.target]

    @property
    def cores(self) -> tuple[_core.PatternCorpus, _core.PatternCorpus | None]:
        return self.target.core, self.source.core if self.source else None

    @cached_property
    def fingerprint(self) -> str:
        """Equal for corpora on which a sampler would do the same."""
        digest = hashlib.sha256()
        for side in self.sides:
            digest.update(side.lengths.astype("<i4").tobytes() + side.words.astype("<i4").tobytes())
        return digest.hexdigest()

    def summary(self) -> str:
        sizes = (f"words {len(s.words):,}, types {len(s.symbols):,}" for s in self.sides)
        return f"{self.name}: sentences {len(self):,}, {'; source '.join(sizes)}"

    def warnings(self) -> Iterator[str]:
        for lines, fault in ((self.empty_lines, "empty"), (self.long_lines, "too long")):
            if len(lines):
                yield f"lines left out as {fault}: {len(lines):,}, from line {lines[0]} on"
        is_unsplit = [symbol[-1] == "," and symbol[0].isalpha() for symbol in self.target.symbols]
        if np.array(is_unsplit)[self.target.words].mean() > _MOST_UNSPLIT:
            yield "many words end in a comma; put spaces around punctuation with a tokenizer"

    def spell(self, rows: Rows) -> list[str]:
        source_symbols = self.source.symbols if self.source else []
        return notation.from_rows(rows, self.target.symbols, source_symbols)

    def rows(self, patterns: Sequence[str]) -> Rows:
        def source_number(symbol: str) -> int:
            if not self.source:
                raise InputError(f"the link ({symbol}) needs a corpus with a source")
            return self.source.number(symbol)

        return notation.to_rows(patterns, self.target.number, source_number)


def _lengths(lines: Sequence[str]) -> NDArray[np.int32]:
    return np.fromiter(map(len, map(str.split, lines)), np.int32, len(lines))


def _number(items: Iterable[str]) -> tuple[list[str], NDArray[np.int32]]:
    """The distinct items in the order in which they appear, and each item's place among them."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    numbered = np.fromiter(map(numbers.__getitem__, items), np.int32)
    return list(numbers), numbered
