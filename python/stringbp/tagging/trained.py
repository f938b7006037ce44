"""All that training produces, and its form in a model file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from msgspec import Meta

from stringbp import _core
from stringbp.storage import checked
from stringbp.tagging.arrays import AnyArray, Buffer, Floats, np
from stringbp.tagging.coding import Coding, Scheme
from stringbp.tagging.dictionaries import Dictionary
from stringbp.tagging.features import Extractor
from stringbp.tagging.objective import Structure, compile_model
from stringbp.tagging.sequences import offsets_of, owners

_NAME_SEPARATOR = b"\xff"


@dataclass(frozen=True)
class _Header:
    """What the header of a model file must hold."""

    templates: list[str] | None
    width: Annotated[int, Meta(ge=0, lt=2**31)]
    word_key: str | None
    max_length: Annotated[int, Meta(ge=1, lt=2**31)]
    dictionaries: dict[str, list[str]]
    labels: list[str]
    scheme: Scheme
    is_local: bool


@dataclass
class Trained:
    extractor: Extractor
    names: _core.Vocabulary
    coding: Coding
    raw_structure: Sequence[Buffer]
    raw_weights: Buffer
    is_local: bool
    model: _core.TaggerModel = field(init=False)

    def __post_init__(self) -> None:
        self.model = compile_model(self.raw_structure, self.coding, self.is_local)
        self.model.set_weights(self.raw_weights)

    @property
    def structure(self) -> Structure:
        return Structure._make(map(np.asarray, self.raw_structure))

    @property
    def weights(self) -> Floats:
        return np.asarray(self.raw_weights)

    def state_features(self) -> dict[tuple[str, str], float]:
        templates = {str(i): text for i, text in enumerate(self.extractor.templates or ())}
        names = (map(bytes.decode, name.split(_NAME_SEPARATOR)) for name in self.names.entries())
        attributes = [":".join([templates.get(head, head), *rest]) for head, *rest in names]
        outputs = self.coding.output_names()
        pairs = zip(
            owners(self.structure.starts.astype(np.int64)), self.structure.outputs, strict=True
        )
        keys = ((attributes[attribute], outputs[output]) for attribute, output in pairs)
        return dict(zip(keys, self.weights.tolist(), strict=False))

    def transition_features(self) -> dict[tuple[str, ...], float]:
        keys = (tuple(self.coding.names[c] for c in row if c >= 0) for row in self.structure.ngrams)
        return dict(zip(keys, self.weights[len(self.structure.outputs) :].tolist(), strict=True))

    def contents(self) -> tuple[dict[str, Any], dict[str, AnyArray]]:
        extractor = self.extractor
        meta = {
            "templates": extractor.templates,
            "width": extractor.width,
            "word_key": extractor.word_key,
            "max_length": extractor.max_length,
            "dictionaries": {name: list(d.entries) for name, d in extractor.dictionaries.items()},
            "labels": self.coding.labels,
            "scheme": self.coding.scheme,
            "is_local": self.is_local,
        }
        text, ends = self.names.arrays()
        arrays = {"text": text, "ends": ends, "weights": self.weights, **self.structure._asdict()}
        return meta, arrays

    @staticmethod
    def from_contents(meta: Mapping[str, Any], arrays: dict[str, Any]) -> "Trained":
        header = checked(meta, _Header)
        dictionaries = {name: Dictionary.of(texts) for name, texts in header.dictionaries.items()}
        extractor = Extractor(
            header.templates, header.width, header.word_key, header.max_length, dictionaries
        )
        names = _core.Vocabulary(arrays.pop("text"), arrays.pop("ends"))
        coding = Coding(header.labels, header.scheme, header.max_length)
        structure = [arrays[name] for name in Structure._fields]
        if len(names) + 1 != len(arrays["starts"]) or max(coding.max_lengths) != coding.max_length:
            raise ValueError("the parts of the model do not fit together")
        return Trained(extractor, names, coding, structure, arrays["weights"], header.is_local)

    def __reduce__(self) -> tuple[Any, ...]:
        return Trained.from_contents, self.contents()


def without_zeros(
    names: _core.Vocabulary, structure: Structure, weights: Floats
) -> tuple[_core.Vocabulary, Structure, Floats]:
    """Drops the features and n-grams that weigh nothing, and attributes left with none."""
    is_kept = weights != 0
    features, ngrams = np.split(is_kept, [len(structure.outputs)])
    counts = np.diff(offsets_of(features)[structure.starts])
    starts = offsets_of(counts[counts > 0]).astype(np.int32)
    smaller = Structure(
        starts, structure.outputs[features], structure.ngrams[ngrams], structure.fixed
    )
    return (
        names if counts.all() else names.select(np.flatnonzero(counts)),
        smaller,
        weights[is_kept],
    )
