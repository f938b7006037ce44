"""What the parsers of all commands share. Importing this module must stay cheap."""

import argparse
from collections.abc import Callable
from typing import Any, NoReturn

from stringbp.tables.options import ALL


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.register("action", None, StoreOnce)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"stringbp: error: {message}; see {self.prog} --help\n")


class StoreOnce(argparse.Action):
    """Refuses a second value, where argparse would drop the first in silence."""

    GIVEN = "_given"

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        args: argparse.Namespace,
        value: Any,
        option: Any = None,
    ) -> None:
        given = vars(args).setdefault(self.GIVEN, set())
        if self.dest in given and getattr(args, self.dest) != value:
            raise argparse.ArgumentError(self, "takes one value, but was given two")
        given.add(self.dest)
        setattr(args, self.dest, value)


class AddNames(argparse.Action):
    """Joins the lists of a repeated option."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        args: argparse.Namespace,
        value: Any,
        option: Any = None,
    ) -> None:
        lists = [*filter(None, [getattr(args, self.dest)]), value]
        setattr(args, self.dest, ALL if ALL in lists else ",".join(lists))


def whole_number(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not least <= int(text) < 2**31:
            raise argparse.ArgumentTypeError(f"expected a whole number from {least}, not {text!r}")
        return int(text)

    return parse


def given_options(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Those of the named options that the user gave."""
    return {name: value for name in names if (value := vars(args).get(name)) is not None}


def first_given(args: argparse.Namespace, *names: str) -> str | None:
    """The first of them, as the user writes it."""
    return next((f"--{name.replace('_', '-')}" for name in given_options(args, *names)), None)
