"""Turns a user's sequences into the numbered attributes that the core scores."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from stringbp import _core
from stringbp.errors import InputError
from stringbp.tagging.arrays import Buffer, Ids, Offsets, np
from stringbp.tagging.dictionaries import Dictionary, lookup_key
from stringbp.tagging.sequences import Columns, Inputs, owners
from stringbp.tagging.templates import expand


class Examples(NamedTuple):
    raw_offsets: Buffer
    tokens: _core.Items
    spans: _core.Items | None

    @property
    def offsets(self) -> Offsets:
        return np.asarray(self.raw_offsets)

    @property
    def corpus(self) -> _core.Corpus:
        return _core.Corpus(*self)


@dataclass(frozen=True)
class Extractor:
    """What a tagger looks at.

    Attributes:
        templates: `None` if tokens come as dicts or lists of features.
        width: How many columns a token has, if there are templates.
        word_key: Which feature of a dict holds the token's word, if there are none.
        max_length: The most tokens in a segment.
        dictionaries: Tokens are compared with the words of their entries, spans with whole entries.
    """

    templates: Sequence[str] | None
    width: int
    word_key: str | None
    max_length: int
    dictionaries: Mapping[str, Dictionary]

    def read(
        self, sequences: Inputs, names: _core.Vocabulary, threads: int, training: bool = False
    ) -> Examples:
        """Adds new attributes to `names` while training, and otherwise leaves them out."""
        needs_words = self.max_length > 1 or bool(self.dictionaries)
        if self.templates is not None:
            sequences = self._columns(sequences)
            tokens, raw = expand(self.templates, sequences, names, training), sequences.raw_offsets
        elif isinstance(sequences, Columns):
            raise InputError(
                "this tagger takes feature dicts; one that reads columns needs templates"
            )
        else:
            sequences = reusable(sequences) if needs_words else sequences
            tokens, raw = _core.read_features(sequences, names, training)
        if not needs_words:
            return Examples(raw, tokens, None)
        offsets = np.asarray(raw)

        def compared(
            items: _core.Items, texts: _core.Column, readers: Ids, unit: str
        ) -> _core.Items:
            dictionaries = self.dictionaries if unit == "span" else self._word_dictionaries
            if not dictionaries:
                return items
            keys, values, entries, ids = [], [], texts.texts(), np.asarray(texts.ids())
            for name, dictionary in dictionaries.items():
                similarity = dictionary.similarities(entries, ids, readers, threads)
                keys += [f"{unit} in {name}", f"{unit} near {name}"]
                values += [similarity == 1, similarity]
            return items.with_values(keys, np.column_stack(values), names, training)

        words = self.words(sequences)
        words = words.through(_core.Column(map(lookup_key, words.texts())))
        # A new sequence gets a number that no entry of a dictionary has.
        readers = owners(offsets) if training else np.full(offsets[-1], -2, dtype=np.int32)
        tokens = compared(tokens, words, readers, "word")
        if self.max_length == 1:
            return Examples(offsets, tokens, None)
        texts, lengths = words.spans(offsets, self.max_length)
        views = [(column, _core.Column(column.texts())) for column in (texts, lengths)]
        templates = [("span text", [(0, 0)]), ("span length", [(1, 0)])]
        spans = _core.expand_templates(templates, views, offsets * self.max_length, names, training)
        return Examples(
            offsets, tokens, compared(spans, texts, readers.repeat(self.max_length), "span")
        )

    def words(self, sequences: Inputs) -> _core.Column:
        """Each token's first column or `word_key` feature; the empty text if there is neither."""
        if isinstance(sequences, Columns):
            return sequences.columns[0]
        key = self.word_key
        if key is None:
            return _core.Column("" for sequence in sequences for _ in sequence)
        try:
            return _core.Column([token[key] for sequence in sequences for token in sequence])
        except (KeyError, TypeError):
            raise InputError(f"word_key is {key!r}, but a token has no such feature") from None

    def _columns(self, sequences: Inputs) -> Columns:
        tokens = Columns.of(sequences)
        if not tokens.raw_offsets[-1]:
            return Columns([_core.Column([])] * self.width, tokens.raw_offsets)
        if len(tokens.columns) != self.width:
            raise InputError(
                f"the tagger takes tokens of {self.width} columns, not {len(tokens.columns)}"
            )
        return tokens

    @cached_property
    def _word_dictionaries(self) -> dict[str, Dictionary]:
        return {name: dictionary.words() for name, dictionary in self.dictionaries.items()}


def reusable(sequences: Inputs) -> Inputs:
    """The same sequences, in a form that can be read more than once."""
    if not isinstance(sequences, Iterable):
        return sequences
    return [list(tokens) if isinstance(tokens, Iterator) else tokens for tokens in sequences]
