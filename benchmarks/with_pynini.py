"""The same work in Pynini, as a practised user would write it.

Machines are tropical, which is what `shortestpath` needs, and sorted beforehand. Messages are
minimized where that pays, since composition costs by the arc. Pynini ranks single paths, so it does
less than stringbp, which sums over them.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

import pynini

import stringbp as sbp

Edge = tuple[str, str]


def transducer(machine: sbp.Transducer, symbols: Mapping[int, str] | None = None) -> pynini.Fst:
    return machine.to_pynini("standard", symbols or "utf8").arcsort("ilabel")


def message(acceptor: sbp.Acceptor, symbols: Mapping[int, str] | None = None) -> pynini.Fst:
    """A trie."""
    return acceptor.to_pynini("standard", symbols or "utf8").arcsort("olabel")


def minimized(acceptor: pynini.Fst) -> pynini.Fst:
    return acceptor.copy().minimize().arcsort("olabel")


def send(source: pynini.Fst, channel: pynini.Fst, k: int) -> pynini.Fst:
    return pynini.shortestpath(_lattice(source, channel), nshortest=k)


def _lattice(source: pynini.Fst, channel: pynini.Fst) -> pynini.Fst:
    return pynini.compose(source, channel, connect=False).project("output")


def summed(paths: pynini.Fst) -> pynini.Fst:
    """One path for each string, weighing as much as all of its paths."""
    merged = pynini.determinize(pynini.arcmap(paths.rmepsilon(), map_type="to_log"))
    return pynini.arcmap(merged, map_type="to_std").minimize().arcsort()


def product(messages: Iterable[pynini.Fst]) -> pynini.Fst:
    return minimized(reduce(pynini.intersect, messages))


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


def _replies(name: str, news: set[str], edges: Iterable[Edge]) -> list[str]:
    """The neighbours to which a variable has something new to say."""
    return [target for source, target in edges if source == name and news - {target}]


def _observations(edges: Iterable[Edge], observed: Mapping[str, str]) -> dict[Edge, pynini.Fst]:
    return {e: pynini.accep(observed[e[0]], token_type="utf8") for e in edges if e[0] in observed}


def intersect_lists(
    channels: Mapping[Edge, pynini.Fst],
    observed: Mapping[str, str],
    schedule: Sequence[str],
    k: int,
) -> dict[str, str]:
    """The cheapest belief propagation: a string that one k-best list lacks is lost.

    Updates the hidden variables in the order given, and returns the best string of each.
    `channels` has a transducer for each direction in which a message can go. Like stringbp, this
    computes a message only when what it is made from has changed.
    """
    waiting = _observations(channels, observed)
    heard: dict[str, dict[str, pynini.Fst]] = {name: {} for name in schedule}
    for name in schedule:
        news = {source for source, target in waiting if target == name}
        for source in news:
            paths = send(waiting.pop((source, name)), channels[source, name], k)
            heard[name][source] = summed(paths)
        for target in _replies(name, news, channels):
            waiting[name, target] = product(m for s, m in heard[name].items() if s != target)
    return {name: best_string(product(messages.values())) for name, messages in heard.items()}


def rescore_unions(
    channels: Mapping[Edge, pynini.Fst],
    observed: Mapping[str, str],
    schedule: Sequence[str],
    k: int,
) -> dict[str, dict[str, float]]:
    """As `intersect_lists`, but by stringbp's algorithm. Returns each variable's belief."""
    waiting = _observations(channels, observed)
    lattices: dict[str, dict[str, pynini.Fst]] = {name: {} for name in schedule}
    scores: dict[str, dict[str, dict[str, float]]] = {name: {} for name in schedule}
    candidates: dict[str, set[str]] = {name: set() for name in schedule}
    for name in schedule:
        news = {source for source, target in waiting if target == name}
        for source in news:
            lattice = _lattice(waiting.pop((source, name)), channels[source, name])
            candidates[name] |= set(
                pynini.shortestpath(lattice, nshortest=k).paths(output_token_type="utf8").ostrings()
            )
            lattices[name][source] = pynini.arcmap(lattice, map_type="to_log").arcsort("olabel")
            scores[name][source] = {}
        for source, known in scores[name].items():
            known |= _scores(lattices[name][source], sorted(candidates[name] - known.keys()))
        for target in _replies(name, news, channels):
            reply = _multiplied([m for source, m in scores[name].items() if source != target])
            entries = [(text, text, str(-math.log(weight))) for text, weight in reply.items()]
            trie = pynini.string_map(entries, input_token_type="utf8", output_token_type="utf8")
            waiting[name, target] = minimized(trie)
    return {name: _multiplied(list(known.values())) for name, known in scores.items()}


def _scores(lattice: pynini.Fst, texts: list[str]) -> dict[str, float]:
    """Composes once with a trie that writes each string's number, and sums by that number."""
    if not texts:
        return {}
    entries = [(text, f"[{number}]") for number, text in enumerate(texts, start=1)]
    trie = pynini.string_map(
        entries, arc_type="log", input_token_type="utf8", output_token_type="utf8"
    )
    sums = (
        pynini.compose(lattice, trie.arcsort("ilabel"), connect=False)
        .project("output")
        .rmepsilon(delta=1e-6)
    )
    weights = dict.fromkeys(texts, 0.0)
    for arc in sums.arcs(sums.start()):
        cost = float(arc.weight) + float(sums.final(arc.nextstate))
        weights[texts[arc.olabel - 1]] += math.exp(-cost)
    return weights


def _multiplied(messages: list[dict[str, float]]) -> dict[str, float]:
    weights = {text: math.prod(message[text] for message in messages) for text in messages[0]}
    total = sum(weights.values())
    return {text: weight / total for text, weight in weights.items()}
