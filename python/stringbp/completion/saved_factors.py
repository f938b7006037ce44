"""Added factors in a model file. It holds data only, so that loading it runs no code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta

from stringbp._core import StringList
from stringbp.automata import Acceptor, Alphabet, Kind, Transducer
from stringbp.completion.added_factors import AddedFactor
from stringbp.errors import UnsupportedError
from stringbp.factors.base import Factor
from stringbp.factors.edit_data import Arrays
from stringbp.factors.ready_made import LengthLimit
from stringbp.factors.regex import Regex
from stringbp.storage import checked, with_prefix, without_prefix

_PARTS = ("sources", "targets", "inputs", "outputs", "log_weights", "log_finals", "start")


@dataclass(frozen=True)
class _Entry:
    form: Literal["regex", "length", "strings", "acceptor", "transducer"]
    content: list[Any]
    columns: list[str]
    name: str
    is_fixed: bool
    exponent: Annotated[float, Meta(gt=0, le=1e308)]


def refuse_python_class(what: str) -> UnsupportedError:
    return UnsupportedError(
        f"{what} is a Python object, and a model file holds only machines, patterns and length "
        "limits; pickle the model instead"
    )


def store_added(added: Sequence[AddedFactor]) -> tuple[list[dict[str, Any]], Arrays]:
    entries = []
    arrays: Arrays = {}
    for number, each in enumerate(added):
        form, content, own = _stored(each)
        entry = _Entry(form, content, [*each.columns], each.name, each.is_fixed, each.exponent)
        entries.append(vars(entry))
        arrays |= with_prefix(f"added/{number}/", own)
    return entries, arrays


def _stored(added: AddedFactor) -> tuple[Any, list[Any], Arrays]:
    factor = added.factor
    if type(factor) is Regex:
        return "regex", [factor.pattern, factor.forbid], {}
    if type(factor) is LengthLimit:
        return "length", [factor.longest, factor.shortest], {}
    if not isinstance(factor, Acceptor | Transducer):
        raise refuse_python_class(f"the factor {added}")
    if isinstance(factor, Acceptor) and isinstance(strings := factor.content, StringList):
        texts = strings.texts(factor.kind)
        if not any(isinstance(text, bytes) for text in texts):
            return "strings", [factor.kind, texts], {"log_weights": strings.log_weights}
    inputs, outputs, *parts = factor._contents()
    alphabets = [(alphabet.symbols, alphabet.kind) for alphabet in (inputs, outputs)]
    arrays = dict(zip(_PARTS, map(np.atleast_1d, parts), strict=True))
    if isinstance(factor, Acceptor):
        return "acceptor", alphabets, arrays
    return "transducer", [*alphabets, factor._tolerance], arrays


def restore_added(meta: Any, arrays: Arrays) -> list[AddedFactor]:
    """Raises a ValueError, or a like error, if the file is damaged."""
    added = []
    for number, entry in enumerate(checked(meta, list[_Entry])):
        own = without_prefix(f"added/{number}/", arrays)
        each = AddedFactor.of(_restored(entry, own), entry.columns, entry.exponent, entry.name)
        added.append(replace(each, is_fixed=entry.is_fixed))
    return added


def _restored(entry: _Entry, arrays: Arrays) -> Factor | Acceptor | Transducer:
    if entry.form == "regex":
        pattern, forbid = checked(entry.content, tuple[str, bool])
        return Regex(pattern, forbid=forbid)
    if entry.form == "length":
        return LengthLimit(*checked(entry.content, tuple[int, int]))
    if entry.form == "strings":
        kind, texts = checked(entry.content, tuple[Kind, list[str | tuple[str, ...]]])
        if not (arrays["log_weights"] < np.inf).all():
            raise ValueError("a weight is not finite")
        return Acceptor(StringList(texts, arrays["log_weights"], kind), kind)
    *parts, start = (arrays[name] for name in _PARTS)
    contents: Any = (*(Alphabet(*each) for each in entry.content[:2]), *parts, int(start[0]))
    if entry.form == "acceptor":
        return Acceptor._from_contents(*contents)
    return Transducer._from_contents(*contents).with_tolerance(entry.content[2])
