"""The same work in Pynini, as a practised user would write it.

Machines are tropical, which is what `shortestpath` needs, and sorted beforehand. Messages are
minimized, since composition costs by the arc. Pynini ranks single paths, so it does less than
stringbp, which sums over them; and its variables intersect k-best lists without rescoring them.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

import pynini

import stringbp as sbp


def transducer(machine: sbp.Transducer, symbols: Mapping[int, str] | None = None) -> pynini.Fst:
    return machine.to_pynini("standard", symbols).arcsort("ilabel")


def message(
    acceptor: sbp.Acceptor, symbols: Mapping[int, str] | None = None, minimal: bool = True
) -> pynini.Fst:
    trie = acceptor.to_pynini("standard", symbols)
    return (trie.minimize() if minimal else trie).arcsort("olabel")


def send(source: pynini.Fst, channel: pynini.Fst, k: int) -> pynini.Fst:
    lattice = pynini.compose(source, channel, connect=False).project("output")
    return pynini.shortestpath(lattice, nshortest=k)


def summed(paths: pynini.Fst) -> pynini.Fst:
    """One path for each string, weighing as much as all of its paths."""
    merged = pynini.determinize(pynini.arcmap(paths.rmepsilon(), map_type="to_log"))
    return pynini.arcmap(merged, map_type="to_std").minimize().arcsort()


def product(messages: Iterable[pynini.Fst]) -> pynini.Fst:
    return reduce(pynini.intersect, messages).copy().minimize().arcsort("olabel")


def best_string(acceptor: pynini.Fst) -> str:
    return str(pynini.shortestpath(acceptor).project("output").string("utf8"))


def correct(typed: str, channel: pynini.Fst, lexicon: pynini.Fst) -> str:
    return best_string(pynini.accep(typed, token_type="utf8") @ channel @ lexicon)


def exact_weight(source: pynini.Fst, channel: pynini.Fst, string: pynini.Fst) -> float:
    """The sum over the paths for one output string, of machines with log64 arcs."""
    paths = pynini.compose(source, pynini.compose(channel, string).arcsort("ilabel"))
    return math.exp(-float(pynini.shortestdistance(paths, 1e-10, reverse=True)[paths.start()]))


def inverse(channel: pynini.Fst) -> pynini.Fst:
    return channel.copy().invert().arcsort("ilabel")


def propagate(
    channels: Mapping[tuple[str, str], pynini.Fst],
    observed: Mapping[str, str],
    schedule: Sequence[str],
    k: int,
) -> dict[str, str]:
    """Updates the hidden variables in the order given, and returns the best string of each.

    `channels` has a transducer for each direction in which a message can go. Like stringbp, this
    computes a message only when what it is made from has changed.
    """
    waiting = {
        edge: pynini.accep(observed[edge[0]], token_type="utf8")
        for edge in channels
        if edge[0] in observed
    }
    heard: dict[str, dict[str, pynini.Fst]] = {name: {} for name in schedule}
    for name in schedule:
        news = {source for source, target in waiting if target == name}
        for source in news:
            paths = send(waiting.pop((source, name)), channels[source, name], k)
            heard[name][source] = summed(paths)
        for source, target in channels:
            if source == name and news - {target}:
                others = (sent for sender, sent in heard[name].items() if sender != target)
                waiting[name, target] = product(others)
    return {name: best_string(product(messages.values())) for name, messages in heard.items()}
