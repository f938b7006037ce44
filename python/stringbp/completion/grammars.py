"""Reads a machine for some columns of a table, with the meaning that those give its labels."""

from collections.abc import Sequence

from stringbp.automata import Acceptor, Transducer
from stringbp.automata.binary_files import is_binary
from stringbp.errors import InputError
from stringbp.storage import StrPath, read_bytes


def read_grammar(path: StrPath, segmented: Sequence[bool]) -> Acceptor | Transducer:
    """An acceptor for one column, or a transducer for two.

    Named labels are tokens in a segmented column, and else characters. Numbered ones are code
    points, unless they look like the bytes of UTF-8.
    """
    if len(segmented) not in (1, 2):
        raise InputError(f"{path}: a machine joins one or two columns, not {len(segmented)}")
    cls = Acceptor if len(segmented) == 1 else Transducer

    def by_name() -> Acceptor | Transducer:
        return cls.read(path, *("symbol" if each else "char" for each in segmented))

    def by_number() -> Acceptor | Transducer:
        machine = cls.read(path, "utf8")
        codes = {ord(str(s)) for output in (False, True) for s in machine._alphabet(output)}
        is_utf8 = max(codes, default=0) < 0x100 and not codes.isdisjoint(range(0x80, 0xC0))
        return cls.read(path, "byte") if is_utf8 else machine

    # A binary file says whether its labels have names. In text, they do unless all are numbers.
    first, second = (by_name, by_number) if is_binary(read_bytes(path)) else (by_number, by_name)
    try:
        return first()
    except InputError:
        return second()
