"""Times the engine beside Pynini, and checks that the two agree."""

import pickle
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import pynini

import stringbp as sbp
from benchmarks import machines, with_pynini

RUNS = 5


class DisagreementError(AssertionError):
    pass


def timed(
    work: Callable, inputs: Sequence, clock: Callable = time.thread_time
) -> tuple[list, list]:
    """The seconds that each input takes, and its result."""
    seconds, results = [], []
    for item in inputs:
        start = clock()
        results.append(work(item))
        seconds.append(clock() - start)
    return seconds, results


def report(label: str, ours: list[float], theirs: list[float], agreement: str) -> None:
    ratios = [slow / fast for fast, slow in zip(ours, theirs, strict=True)]
    spread = f"{min(ratios):.1f}-{max(ratios):.1f}"
    times = f"{1e3 * median(ours):10.2f}{1e3 * median(theirs):10.1f}"
    print(f"{label:44}{times}{median(ratios):8.1f}{spread:>15}  {agreement}", flush=True)


def require(condition: bool, complaint: str) -> None:
    if not condition:
        raise DisagreementError(complaint)


class Channel:
    """One transducer, ready for both libraries."""

    def __init__(self, transducer: sbp.Transducer) -> None:
        tokens = [*transducer.input_alphabet | transducer.output_alphabet]
        self.symbols = dict(enumerate(["<eps>", *tokens])) if "token" in transducer.kinds else None
        self.ours = transducer
        self.theirs = with_pynini.transducer(transducer, self.symbols)
        self.exact = transducer.to_pynini("log64", self.symbols or "utf8").arcsort("ilabel")

    def compare(self, label: str, messages: list[sbp.Acceptor], k: int, both: bool = False) -> None:
        """Sends each message once. Neither side has seen it before, but both have their index.

        Pynini gets a trie, and minimizes it first if that is quicker. `both` shows both ways.
        """
        ours, results = timed(lambda message: self.ours.send(message, k), messages)
        tries = [with_pynini.message(message, self.symbols) for message in messages]
        plain, _ = timed(lambda trie: with_pynini.send(trie, self.theirs, k), tries)
        smart, _ = timed(
            lambda trie: with_pynini.send(with_pynini.minimized(trie), self.theirs, k), tries
        )
        report(label, ours, min(plain, smart, key=sum), self.check(messages[0], results[0].best(k)))
        if both:
            report("  the same, if Pynini does not minimize", ours, plain, "")

    def check(self, message: sbp.Acceptor, best: list) -> str:
        """Holds the first and last weights against Pynini's sums over all paths."""
        source = message.to_pynini("log64", self.symbols or "utf8").arcsort("olabel")
        errors = []
        for (text, weight), limit in ((best[0], 1e-3), (best[-1], 2e-2)):
            output = sbp.Acceptor.from_strings([text]).to_pynini("log64", self.symbols or "utf8")
            errors.append(abs(weight / with_pynini.exact_weight(source, self.exact, output) - 1))
            require(errors[-1] < limit, f"the weight of {text!r} is off by {errors[-1]:.1e}")
        return "weights off by {:.0e} first, {:.0e} last".format(*errors)


def variants(transducer: sbp.Transducer, texts: Sequence, k: int) -> list[sbp.Acceptor]:
    """Messages as belief propagation makes them: the k best outputs for one string."""
    return [transducer.send(text, k) for text in texts]


def unrelated(count: int, runs: int = RUNS) -> list[sbp.Acceptor]:
    return [sbp.Acceptor.from_strings(machines.words(seed, count)) for seed in range(runs)]


def dense_messages(dense: Channel) -> None:
    words = list(machines.words(0, RUNS))
    for k in (1000, 100, 10):
        dense.compare(f"dense, k={k}: unrelated words", unrelated(k), k)
        dense.compare(
            f"dense, k={k}: variants of a word", variants(dense.ours, words, k), k, both=k == 1000
        )


def other_messages() -> None:
    grammar = Channel(sbp.Transducer.from_pynini(machines.rewrite_grammar(), "utf8"))
    grammar.compare("rewrite grammar, k=1000", unrelated(1000), 1000)
    grammar.compare("rewrite grammar, 100,000 words, k=1000", unrelated(100_000, runs=2), 1000)
    tokens = Channel(machines.token_channel(0))
    sentences = [machines.sentence(seed) for seed in range(RUNS)]
    tokens.compare("5,000 tokens, k=1000", variants(tokens.ours, sentences, 1000), 1000)


def lexicon() -> None:
    """Corrects a typing error: the best of 100,000 words, given the edit distance to each."""
    frequencies = machines.words(0, 100_000)
    words, edit = sbp.Lexicon(frequencies), sbp.EditDistance(machines.LETTERS)
    typed = [word[:3] + "x" + word[4:] for word in list(frequencies)[5000::20_000]]
    known, channel = (
        with_pynini.minimized(with_pynini.message(words)),
        with_pynini.inverse(with_pynini.transducer(edit)),
    )

    def correct(text: str) -> str:
        graph = sbp.FactorGraph()
        graph.add_factor(words, "word")
        graph.add_factor(edit, "word", "typed")
        graph.observe("typed", text)
        return graph.infer(1000, threads=1)["word"].best()[0][0]

    ours, answers = timed(correct, typed)
    theirs, expected = timed(lambda text: with_pynini.correct(text, channel, known), typed)
    require(answers == expected, f"corrected to {answers}, not {expected}")
    report("100,000-word lexicon as a factor", ours, theirs, "same best strings")


def graph_of(transducer: sbp.Transducer, edges: Sequence, observed: dict) -> sbp.FactorGraph:
    graph = sbp.FactorGraph()
    for edge in edges:
        graph.add_factor(transducer, *edge)
    for name, text in observed.items():
        graph.observe(name, text)
    return graph


def compare_graphs(label: str, ours: Callable, theirs: Callable, rows: Sequence) -> None:
    our_seconds, results = timed(ours, rows)
    their_seconds, expected = timed(theirs, rows)
    for beliefs, best in zip(results, expected, strict=True):
        answers = {name: beliefs[name].best()[0][0] for name in best}
        require(answers == best, f"inferred {answers}, not {best}")
    report(label, our_seconds, their_seconds, "same best strings")


def loopy_table(dense: Channel) -> None:
    """Each row has one filled cell, o, and three holes that form a loop. Two sweeps."""
    edges = [("o", "x"), ("o", "y"), ("o", "z"), ("x", "y"), ("y", "z"), ("z", "x")]
    backward = with_pynini.inverse(dense.theirs)
    channels = dict.fromkeys(edges, dense.theirs) | {(b, a): backward for a, b in edges[3:]}
    rows = [{"o": word} for word in machines.words(0, 3)]

    def ours(row: dict, k: int) -> sbp.Beliefs:
        return graph_of(dense.ours, edges, row).infer(k, schedule="xyz", max_sweeps=2, threads=1)

    compare_graphs(
        "loopy row, k=1000; Pynini only intersects",
        lambda row: ours(row, 1000),
        lambda row: with_pynini.intersect_lists(channels, row, "xyzxyz", 1000),
        rows,
    )
    # At k=1000, Pynini's lattices for rescoring would have some 20 million states each.
    our_seconds, results = timed(lambda row: ours(row, 100), rows[:2])
    their_seconds, expected = timed(
        lambda row: with_pynini.rescore_unions(channels, row, "xyzxyz", 100), rows[:2]
    )
    error = max(
        abs(beliefs[name].prob(text) - probability)
        for beliefs, theirs in zip(results, expected, strict=True)
        for name, belief in theirs.items()
        for text, probability in belief.items()
    )
    require(error < 1e-3, f"a belief is off by {error:.1e}")
    report(
        "loopy row, k=100; the same algorithm",
        our_seconds,
        their_seconds,
        f"beliefs off by {error:.0e}",
    )


def cold_start(dense: Channel) -> None:
    """A chain of three variables, starting from the transducer's file."""
    with TemporaryDirectory() as folder:
        path, edges = f"{folder}/edits.fst", [("o", "x"), ("x", "y")]
        dense.theirs.write(path)

        def ours(row: dict) -> sbp.Beliefs:
            return graph_of(sbp.Transducer.read(path, "utf8"), edges, row).infer(1000, threads=1)

        def theirs(row: dict) -> dict:
            channels = dict.fromkeys(edges, pynini.Fst.read(path))
            return with_pynini.intersect_lists(channels, row, "xy", 1000)

        rows = [{"o": word} for word in machines.words(0, RUNS)]
        compare_graphs("three variables with set-up, dense, k=1000", ours, theirs, rows)


def two_threads(dense: Channel) -> None:
    batch = unrelated(1000, runs=40)
    seconds, results = timed(
        lambda threads: dense.ours.send_many(batch, 1000, threads=threads),
        [1, 2] * RUNS,
        time.perf_counter,
    )
    require(pickle.dumps(results[0]) == pickle.dumps(results[1]), "threads changed the results")
    report("40 messages, two threads against one", seconds[1::2], seconds[::2], "identical")


def run(data: Path | None) -> None:
    """The machines are generated, so `data` is not read."""
    print(f"{'':44}{'ours, ms':>10}{'other, ms':>10}{'ratio':>8}{'range':>15}  agreement")
    dense = Channel(machines.contextual_edits(0))
    for backward in (False, True):  # Builds the index, which is timed under "with set-up".
        dense.ours.send(machines.words(RUNS, 5000), 1, backward=backward)
    dense_messages(dense)
    other_messages()
    lexicon()
    loopy_table(dense)
    cold_start(dense)
    two_threads(dense)
