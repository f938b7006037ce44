"""Choosing and storing the models of a table's edges, by name.

PyTorch is imported only if a name needs it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from stringbp.automata import Kind
from stringbp.errors import InputError
from stringbp.extras import require
from stringbp.factors.base import Factor
from stringbp.factors.conditional import State
from stringbp.factors.decoder_model import DecoderModel
from stringbp.factors.edges import EdgeModel
from stringbp.factors.edit import EditFactor
from stringbp.factors.edit_data import Arrays, EditData
from stringbp.factors.edit_model import EditModel
from stringbp.storage import with_prefix, without_prefix
from stringbp.tables.options import FACTORS

EdgeModels: TypeAlias = Mapping[str, EdgeModel]
"""By name, the models that each put a factor on every edge."""

_NEED_PYTORCH = {"bilstm", "seq2seq"}


def chosen_factors(factor: str | Sequence[str]) -> list[str]:
    names = [name.strip() for name in factor.split(",")] if isinstance(factor, str) else factor
    if list(names) == ["auto"]:
        return ["auto"]
    if not names or not all(name in FACTORS for name in names):
        raise InputError(
            f"factor must be auto, or one or more of {', '.join(FACTORS)}, not {factor!r}"
        )
    if _NEED_PYTORCH.intersection(names):
        require("torch", "neural")
    return [name for name in FACTORS if name in names]


def chosen_models(
    factor: str | Factor | Sequence[str | Factor],
) -> tuple[list[str], dict[str, Factor]]:
    """The names of the models for `TableModel(factor=...)`, and the factors given for some."""
    if isinstance(factor, str):
        return chosen_factors(factor), {}
    given: list[Any] = [*factor] if isinstance(factor, list | tuple) else [factor]
    configured = {_name_of(each): each for each in given if not isinstance(each, str)}
    names = [each if isinstance(each, str) else _name_of(each) for each in given]
    if any(names.count(name) > 1 for name in configured):
        raise InputError(f"factor has two of one kind: {', '.join(names)}; give each once")
    own = [name for name in configured if name not in FACTORS]
    built_in = [name for name in names if name not in own]
    return (chosen_factors(built_in) if built_in or not own else []) + own, configured


def _name_of(factor: Any) -> str:
    if not (isinstance(factor, Factor) and hasattr(factor, "fit") and factor.arity in (None, 2)):
        raise InputError(
            "factor must be a name, or a Factor of two variables with a fit method, "
            f"not {factor!r}; give one that needs no training to add_factor"
        )
    kind = type(factor)
    is_built_in = kind.__module__.startswith("stringbp.") and hasattr(kind, "MODEL_KIND")
    return kind.MODEL_KIND.removesuffix("-factor") if is_built_in else kind.__name__  # type: ignore[attr-defined]


def with_edit_options(data: EditData, configured: Mapping[str, Factor], kind: Kind) -> EditData:
    """The data with the templates, classes and analogy of a configured `EditFactor`."""
    if not isinstance(factor := configured.get("edit"), EditFactor):
        return data
    chosen = factor.data
    classes = {
        name: [tuple(members) if kind == "token" else "".join(members) for members in view]  # type: ignore[arg-type]
        for name, view in chosen.classes.items()
    }
    return replace(data, templates=chosen.templates, classes=classes, analogy=chosen.analogy)  # type: ignore[arg-type]


def store_models(models: EdgeModels) -> State:
    """The arrays of the edit model are left out: every file has them, without a prefix."""
    meta: dict[str, Any] = dict.fromkeys(models)
    arrays: Arrays = {}
    for name, model in models.items():
        if name != "edit":
            meta[name], own = model.state()
            arrays |= with_prefix(f"{name}/", own)
    return meta, arrays


def restore_models(edit: EditModel, meta: Mapping[str, Any], arrays: Arrays) -> EdgeModels:
    def restore(name: str) -> EdgeModel:
        if name == "edit":
            return edit
        own = without_prefix(f"{name}/", arrays)
        if name == "decoder":
            return DecoderModel.restore(edit.data, meta[name], own)
        from stringbp.neural.factors import DESIGNS

        return DESIGNS[name].restore(edit.data, meta[name], own)

    return {name: restore(name) for name in (chosen_factors(list(meta)) if meta else ())}
