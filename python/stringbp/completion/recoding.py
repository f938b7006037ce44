"""Fits a user's factor to the symbols of a table model, which may not be those that it reads.

A model sees NFC, splits Korean syllables, and makes tokens of all columns if one is segmented. A
factor sees a cell as it is written: as characters or bytes, or as tokens if it asks for them.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

from numpy.typing import ArrayLike

from stringbp._core import StringList
from stringbp.automata import Acceptor, Alphabet, Kind, Text, Transducer
from stringbp.completion.items import Columns
from stringbp.errors import UnsupportedError
from stringbp.factors.base import Factor, Incoming
from stringbp.factors.machines import AcceptorFactor
from stringbp.factors.regex import Regex
from stringbp.tables.names import nfc


class Codec(NamedTuple):
    """Between the model's strings in one column and a factor's.

    Attributes:
        kind: That of the factor's strings.
        has_jamo: Whether the model has split Korean syllables, which must be joined again.
    """

    columns: Columns
    column: str
    kind: Kind
    has_jamo: bool

    @property
    def separator(self) -> str:
        return " " if self.column in self.columns.spelling.segmented else ""

    @property
    def is_identity(self) -> bool:
        return self.kind == self.columns.kind and not (self.has_jamo and not self.separator)

    def for_factor(self, texts: Sequence[Text]) -> list[Text]:
        if self.is_identity:
            return [*texts]
        forms = map(nfc, map(self.separator.join, cast(Sequence[str], texts)))
        if self.kind == "char":
            return [*forms]
        return [*map(str.encode, forms)] if self.kind == "byte" else [*map(tuple, forms)]

    def for_model(self, text: Text) -> Text:
        form = text.decode(errors="replace") if isinstance(text, bytes) else text
        joined = form if isinstance(form, str) else self.separator.join(form)
        return self.columns.encode(self.column, joined)

    def acceptor(self, factor: Factor, symbols: Sequence[str]) -> Acceptor:
        """A unary factor as an acceptor of the model's strings, if they have only these symbols."""
        if self.has_jamo and not (self.separator or self.is_identity):
            raise UnsupportedError("a symbol of the model is only a part of one of the factor's")
        spellings = dict(zip(symbols, self.for_factor([(s,) for s in symbols]), strict=True))
        space = b" " if self.kind == "byte" else " "
        alphabet = Alphabet([*space, *(part for s in spellings.values() for part in s)], self.kind)
        own = factor.over(alphabet).send(0, [None])
        if not isinstance(own, Acceptor):
            raise UnsupportedError("the factor is constant")
        own = own.over(alphabet) if own.has_wildcards else own
        if self.is_identity:
            return own
        # State 1 follows a symbol. From there a separator leads back to the start.
        arcs: list[tuple[int, int, str | None, object, float]] = []
        arcs.append((1, 2, None, space[0] if self.separator else None, 1.0))
        count = 3
        for symbol, spelling in spellings.items():
            arcs += [(start, count, symbol, None, 1.0) for start in (0, 2)]
            arcs += [(count + n, count + n + 1, None, s, 1.0) for n, s in enumerate(spelling)]
            count += len(spelling) + 1
            arcs.append((count - 1, 1, None, None, 1.0))
        speller = Transducer.from_arcs(arcs, {0: 1.0, 1: 1.0}, 0, self.columns.kind, self.kind)
        return speller.send(own, backward=True)


class Recoded(Factor):
    """A factor whose strings are converted on the way in and out."""

    def __init__(self, factor: Factor, codecs: Sequence[Codec]) -> None:
        self.factor, self._codecs = factor, codecs
        self.kinds = [codec.columns.kind for codec in codecs]

    def log_score(self, position: int, incoming: Incoming, candidates: Sequence[Text]) -> ArrayLike:
        texts = self._codecs[position].for_factor(candidates)
        return self.factor.log_score(position, self._converted(incoming), texts)

    def propose(self, position: int, incoming: Incoming, k: int) -> Iterable[Text] | None:
        texts = self.factor.propose(position, self._converted(incoming), k)
        return None if texts is None else [*map(self._codecs[position].for_model, texts)]

    def _converted(self, incoming: Incoming) -> Incoming:
        def convert(message: Acceptor, codec: Codec) -> Acceptor:
            if not isinstance(strings := message.content, StringList):
                raise UnsupportedError("a table's factors take lists; give infer a finite k")
            texts = codec.for_factor(strings.texts(message.kind))
            return Acceptor(StringList(texts, strings.log_weights, codec.kind), codec.kind)

        return [m and convert(m, codec) for m, codec in zip(incoming, self._codecs, strict=True)]


def recoded(
    factor: Factor, names: Sequence[str], columns: Columns, has_jamo: bool
) -> tuple[Factor, list[Codec]]:
    """The factor to wrap in `Recoded` unless the codecs are all the identity, and those codecs."""
    kinds = [*factor.kinds, *[None] * len(names)]
    codecs = [
        Codec(
            columns, n, kind or ("token" if n in columns.spelling.segmented else "char"), has_jamo
        )
        for n, kind in zip(names, kinds, strict=False)
    ]
    if isinstance(factor, Regex):
        return Regex(nfc(factor.pattern), forbid=factor.forbid), codecs
    strings = factor.acceptor.content if isinstance(factor, AcceptorFactor) else None
    if not isinstance(strings, StringList):
        return factor, codecs
    # A list is converted once, so it may be in any normal form.
    texts = map(codecs[0].for_model, strings.texts(codecs[0].kind))
    words = StringList(texts, strings.log_weights, columns.kind)
    return AcceptorFactor(Acceptor(words, columns.kind)), [
        Codec(columns, names[0], columns.kind, has_jamo=False)
    ]
