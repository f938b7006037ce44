"""The binary files of OpenFst, HFST and foma, each of which can hold several machines."""

import gzip
import re
import struct
import zlib
from collections.abc import Iterator

import numpy as np

from stringbp import _core
from stringbp._core import Machine
from stringbp.automata.labels import NumberedMachine, SymbolTable
from stringbp.errors import InputError

_OPENFST, _FAR_TABLE, _FAR_LIST = (struct.pack("<i", n) for n in (2125659606, 2125656924, 5656924))
_HFST, _FOMA, _GZIP = b"HFST\0", b"##foma-net", b"\x1f\x8b"
_FOMA_NET = re.compile(
    rb"##foma-net 1\.0##\n##props##\n(?:\S+ ){12}(?P<name>.*)\n"
    rb"(?:##weights##\n(?P<weights>[^#]*))?##sigma##\n(?P<sigma>(?s:.*?))"
    rb"##states##\n(?P<states>[-\d \n]*)(?s:.*?)##end##\n?"
)

_Member = tuple[str, NumberedMachine]


def is_binary(content: bytes) -> bool:
    return content.startswith((_OPENFST, _FAR_TABLE, _FAR_LIST, _HFST, _FOMA, _GZIP))


def members(content: bytes) -> list[_Member]:
    """Each machine of the file, with its name."""
    try:
        if content.startswith(_GZIP):
            content = gzip.decompress(content)
            if not content.startswith(_FOMA):
                raise InputError("this is compressed, but not by foma; unpack it first")
        if content.startswith((_FAR_TABLE, _FAR_LIST)):
            return list(_far(content))
        if content.startswith((_HFST, _FOMA)):
            with np.errstate(invalid="ignore"):  # Building the machine refuses such weights.
                return list(_grammars(content))
        machine, end = _openfst(content, 0)
    except InputError:
        raise
    except (EOFError, LookupError, OSError, OverflowError, ValueError, struct.error, zlib.error):
        raise InputError("the file is cut short or damaged") from None
    if end < len(content):
        raise InputError("the file goes on after its last state")
    return [("", machine)]


def _openfst(content: bytes, begin: int) -> tuple[NumberedMachine, int]:
    machine, inputs, outputs, end = _core.read_fst(content, begin)
    return NumberedMachine(machine, (inputs, outputs), "openfst"), end


def _far(content: bytes) -> Iterator[_Member]:
    """After a header come names and machines in turn; then an index, or else an empty name."""
    place, end = 8, len(content) - 4
    if content.startswith(_FAR_TABLE):  # The index has its length before and after its entries.
        end = len(content) - 8 * (struct.unpack("<Q", content[-8:])[0] + 2)
    while place < end:
        (length,) = struct.unpack_from("<I", content, place)
        name = content[place + 4 : place + 4 + length].decode(errors="replace")
        machine, place = _openfst(content, place + 4 + length)
        yield name, machine
    if place != end:
        raise EOFError


def _grammars(content: bytes) -> Iterator[_Member]:
    """Machines of foma or HFST, one after another."""
    place = 0
    while place < len(content):
        read = _hfst if content.startswith(_HFST, place) else _foma
        name, machine, place = read(content, place)
        yield name, machine


def _hfst(content: bytes, begin: int) -> tuple[str, NumberedMachine, int]:
    """A header of keys and values precedes a machine in the format of one of HFST's back ends."""
    body = begin + 8 + struct.unpack_from("<H", content, begin + len(_HFST))[0]
    fields = content[begin + 8 : body].decode(errors="replace").split("\0")
    header = dict(zip(fields[::2], fields[1::2], strict=False))
    if header["type"] in ("TROPICAL_OPENFST", "LOG_OPENFST"):
        numbered, end = _openfst(content, body)
    elif header["type"] in ("HFST_OL", "HFST_OLW"):
        numbered, end = _optimized_lookup(content, body)
    elif header["type"] == "FOMA":
        _, numbered, end = _foma(content, body)
    else:
        raise InputError(
            f"HFST machines of type {header['type'][:40]!r} are not supported; use hfst-fst2fst -t"
        )
    table = numbered.tables[0]
    return header.get("name", ""), NumberedMachine(numbered.machine, (table, table), "hfst"), end


def _optimized_lookup(content: bytes, begin: int) -> tuple[NumberedMachine, int]:
    """HFST's `.hfstol` (Silfverberg and Lindén 2009).

    In the table of transitions, a row without an input begins each state, and its arcs follow. An
    arc leads to such a row, or to a place in an index, from which symbol s is s + 1 places on.
    """
    no_symbol, no_target, in_table = 0xFFFF, 0xFFFFFFFF, 0x80000000
    _, count, index_size, table_size, _, _, is_weighted = struct.unpack_from(
        "<2H5I", content, begin
    )
    *names, rest = content[begin + 56 :].split(b"\0", count)
    index = np.frombuffer(rest, [("input", "<u2"), ("target", "<u4")], index_size)
    fields = [("input", "<u2"), ("output", "<u2"), ("target", "<u4"), ("cost", "<f4")]
    table = np.frombuffer(rest, fields if is_weighted else fields[:3], table_size, index.nbytes)
    costs = table["cost"] if is_weighted else np.zeros(table_size)

    is_head = table["input"] == no_symbol
    state_of_row = np.cumsum(is_head)  # The first state can do without such a row.
    log_finals = np.where(table["target"][is_head] == 1, -costs[is_head], -np.inf)
    log_finals = np.concatenate(([-np.inf], log_finals))
    # A state of the index that has no arcs keeps a number of its own, after the table's states.
    state_of_place = len(log_finals) + np.arange(index_size)
    log_finals = np.append(log_finals, np.full(index_size, -np.inf))
    used = np.flatnonzero(index["input"] != no_symbol)
    rows = index["target"][used] - in_table
    state_of_place[used - 1 - index["input"][used]] = state_of_row[rows]
    ends = np.flatnonzero((index["input"] == no_symbol) & (index["target"] != no_target))
    log_finals[state_of_place[ends]] = -index["target"][ends].view("<f4") if is_weighted else 0

    arcs = table[~is_head]
    places = np.where(
        arcs["target"] < in_table, arcs["target"], arcs["target"] - in_table + index_size
    )
    targets = np.append(state_of_place, state_of_row)[places]
    columns = state_of_row[~is_head], targets, arcs["input"], arcs["output"], -costs[~is_head]
    machine = Machine(*columns, log_finals, int(state_of_place[0])).trim()
    end = len(content) - len(rest) + index.nbytes + table.nbytes
    return NumberedMachine(machine, (dict(enumerate(names)), None), "hfst"), end


def _foma(content: bytes, begin: int) -> tuple[str, NumberedMachine, int]:
    """A line is `[source] input [output] target [is_final]`, and -1 stands for no arc.

    The source and its finality are left out where they repeat, and so is an output that equals the
    input. pyfoma adds a line of weights for each line: the arc's cost, and then any final cost.
    """
    if not (net := _FOMA_NET.match(content, begin)):
        raise EOFError
    sigma: SymbolTable = {
        int(number): (name or b"\n").decode()
        for number, name in re.findall(rb"(\d+) (.*)\n", net["sigma"])
    }
    numbers, firsts, lasts = _lines_of_numbers(net["states"], np.int64)
    firsts, lasts = firsts[:-1], lasts[:-1]  # The last line only marks the end.
    widths = lasts - firsts + 1
    is_head = widths >= 4
    heads = numbers[firsts[is_head]]
    sources = heads[np.cumsum(is_head) - 1]
    inputs = numbers[firsts + is_head]
    outputs, targets = numbers[lasts - is_head - 1], numbers[lasts - is_head]
    costs = final_costs = np.zeros(len(firsts))
    if net["weights"]:
        weights, first_weights, last_weights = _lines_of_numbers(net["weights"], np.float64)
        costs, final_costs = weights[first_weights], weights[last_weights]
    log_finals = np.full(max(len(heads), 1), -np.inf)
    is_end = is_head & (numbers[lasts] == 1)
    log_finals[sources[is_end]] = -final_costs[is_end]
    is_arc = targets >= 0
    columns = (column[is_arc] for column in (sources, targets, inputs, outputs, -costs))
    machine = Machine(*columns, log_finals, 0)  # type: ignore[call-arg]
    name = net["name"].decode(errors="replace")
    return name, NumberedMachine(machine, (sigma, sigma), "foma"), net.end()


def _lines_of_numbers(text: bytes, dtype: type[np.generic]) -> tuple[np.ndarray, ...]:
    """The numbers, which single spaces separate, and the places of each line's first and last."""
    codes = np.frombuffer(text, np.uint8)
    lasts = np.flatnonzero(codes[codes <= ord(" ")] == ord("\n"))
    return np.array(text.split(), dtype=dtype), np.concatenate(([0], lasts[:-1] + 1)), lasts
