"""Turns the errors that an argument of the wrong type causes deep inside into an `InputError`.

Arguments are compared with their annotations only after a call has failed. So a call that works
costs almost nothing more, and anything that behaves like the annotated type is still accepted.

A function that passes its `**options` on to a class annotates them as `Annotated[Any, TheClass]`.
"""

import functools
import inspect
import re
import reprlib
import sys
import types
import typing
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from stringbp.errors import InputError, StringBPError

_SYMPTOMS = (AttributeError, LookupError, TypeError, ValueError)
_PUBLIC_OPERATORS = ("__init__", "__add__", "__mul__", "__matmul__", "__or__")


class ArgumentTypeError(InputError, TypeError):
    """An argument does not have the type that the function's signature states."""


def explain_wrong_types_in(namespace: dict[str, Any]) -> None:
    """Applies `explain_wrong_types` to all the public names of a package."""
    namespace.update({name: explain_wrong_types(namespace[name]) for name in namespace["__all__"]})


def explain_wrong_types(value: Any) -> Any:
    """Returns a function with the check around it; or a class, whose public methods now have it."""
    if inspect.isfunction(value):
        checked = _checking(value)
        setattr(sys.modules[value.__module__], value.__name__, checked)  # Or it would not pickle.
        return checked
    if not isinstance(value, type) or issubclass(value, BaseException):
        return value
    for owner in value.__mro__:
        if not owner.__module__.startswith("stringbp."):
            continue
        for name, member in list(vars(owner).items()):
            if name.startswith("_") and name not in _PUBLIC_OPERATORS:
                continue
            if isinstance(member, classmethod | staticmethod):
                setattr(owner, name, type(member)(_checking(member.__func__)))
            elif inspect.isfunction(member):
                setattr(owner, name, _checking(member))
    return value


def _checking(function: Any) -> Any:
    if hasattr(function, "_explains_wrong_types"):
        return function

    @functools.wraps(function)
    def call(*args: Any, **keywords: Any) -> Any:
        try:
            return function(*args, **keywords)
        except _SYMPTOMS as error:
            # An outer call explains it better than an inner one, in terms of what the user wrote.
            if isinstance(error, ArgumentTypeError) or not isinstance(error, StringBPError):
                for complaint in chain(
                    _complaints(function, args, keywords), _about_options(*args, *keywords.values())
                ):
                    raise ArgumentTypeError(complaint) from error
            raise

    vars(call)["_explains_wrong_types"] = True
    return call


def _complaints(
    function: Any,
    args: tuple[Any, ...],
    keywords: Mapping[str, Any],
) -> Iterator[str]:
    try:
        given = inspect.signature(function).bind(*args, **keywords).arguments
    except TypeError:
        return  # Python's own message names a missing or surplus argument.
    yield from _mismatches(function, given)


def _about_options(*arguments: Any) -> Iterator[str]:
    """A constructor may only have stored an argument, as an attribute, for a later call to fail."""
    for each in arguments:
        if hasattr(constructor := type(each).__init__, "_explains_wrong_types"):
            yield from _mismatches(constructor, _named(constructor, getattr(each, "__dict__", {})))


def _named(function: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the values for which the function has a parameter of their own."""
    parameters = inspect.signature(function).parameters.values()
    names = (p.name for p in parameters if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD))
    return {name: values[name] for name in names if name in values}


def _mismatches(function: Any, given: Mapping[str, Any], called: str = "") -> Iterator[str]:
    signature = inspect.signature(function)
    called = called or function.__qualname__.removesuffix(".__init__")
    for name, value in given.items():
        parameter = signature.parameters[name]
        if parameter.annotation is parameter.empty:
            continue
        if parameter.kind is parameter.VAR_KEYWORD and (
            receivers := getattr(parameter.annotation, "__metadata__", ())
        ):
            constructor = receivers[0].__init__
            yield from _mismatches(constructor, _named(constructor, value), called)
        wanted = _resolved(parameter.annotation, inspect.unwrap(function).__globals__)
        values = [value]
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            values = list(value.values() if isinstance(value, dict) else value)
        for each in values:
            if not _fits(each, wanted):
                yield (
                    f"{called}: {name} must be {_shown(wanted)}, "
                    f"not the {type(each).__name__} {reprlib.repr(each)}"
                )


def _resolved(annotation: Any, names: dict[str, Any]) -> object:
    """The annotation without quoted names; `Any` if one is neither in `names` nor public."""

    def holder() -> None: ...

    # If pandas is not loaded, no value is a data frame.
    pandas = sys.modules.get("pandas", types.SimpleNamespace(DataFrame=type("DataFrame", (), {})))
    holder.__annotations__, found = {"value": annotation}, dict[str, Any](pd=pandas)
    while True:
        try:
            return typing.get_type_hints(holder, names, found)["value"]
        except NameError as missing:
            try:
                found[missing.name or ""] = getattr(sys.modules["stringbp"], missing.name or "")
            except AttributeError:
                return Any
        except (AttributeError, TypeError):
            return Any


def _fits(value: object, wanted: object) -> bool:
    import numpy as np
    import typeguard

    origin, parts = typing.get_origin(wanted), typing.get_args(wanted)
    if origin in (typing.Union, types.UnionType):
        # A dict is also an iterable of its keys, but is taken for a mapping where one is allowed.
        mappings = [part for part in parts if typing.get_origin(part) is Mapping]
        choices = mappings if mappings and isinstance(value, Mapping) else parts
        return any(_fits(value, part) for part in choices)
    # typeguard does not look into an iterable, which might be used up. A collection cannot be.
    if origin is Iterable and parts and isinstance(value, Collection):
        return all(_fits(item, parts[0]) for item in value)
    # NumPy's numbers and arrays serve wherever Python's do.
    forms = [value, value.tolist()] if isinstance(value, np.generic | np.ndarray) else [value]
    for form in forms:
        try:
            typeguard.check_type(
                form, wanted, collection_check_strategy=typeguard.CollectionCheckStrategy.ALL_ITEMS
            )
        except typeguard.TypeCheckError:
            continue
        return True
    return False


def _shown(wanted: object) -> str:
    """The annotation without the names of modules."""
    return re.sub(r"\b(?:[a-z_]\w*\.)+", "", inspect.formatannotation(wanted))
