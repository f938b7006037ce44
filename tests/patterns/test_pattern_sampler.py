"""The samplers against the posterior, which is enumerated here from the model's definition."""

import math
import random
import runpy
import signal
from collections import Counter, defaultdict
from itertools import chain, product
from pathlib import Path

import numpy as np
import pytest

from stringbp import InputError
from stringbp.patterns import Corpus, Sampler, rank, sample
from stringbp.storage import load_model, save_model

CONCENTRATION, MEAN_WORDS = 3.0, 1.5
SAVED = Path(__file__).with_name("bilingual.checkpoint")
SAVED_CORPUS = (
    ["we must go", "we must stay", "they go", "we stay here"],
    ["debemos ir", "debemos quedarnos", "van", "nos quedamos aquí"],
)


def colourings(is_coloured):
    """Every division of the chosen words, with colours numbered as they appear."""
    found = [()]
    for chosen in is_coloured:
        found = [
            (*labels, label)
            for labels in found
            for label in (range(max(labels, default=-1) + 2) if chosen else [-1])
        ]
    return found


def sentence_states(target, source):
    for links in product(range(-1, len(target)), repeat=len(source)):
        if len({*links} - {-1}) == len(links) - links.count(-1):
            source_colourings = colourings([link < 0 for link in links])
            yield from product(colourings([True] * len(target)), source_colourings, [links])


def unigram(sentences):
    counts = Counter(chain(*sentences))
    return {word: count / counts.total() for word, count in counts.items()}


def model_one(targets, sources):
    table = defaultdict(lambda: 1.0)
    for _ in range(5):
        counts, totals = Counter(), Counter()
        for target, source in zip(targets, sources, strict=True):
            for f, e in product(source, target):
                share = table[e, f] / sum(table[other, f] for other in target)
                counts[e, f] += share
                totals[e] += share
        table = {(e, f): count / totals[e] for (e, f), count in counts.items()}
    return table


def weigh_colours(tokens, labels, token_probs, uses):
    """Adds the sentence's patterns to `uses`, and returns their probability given those before."""
    n, m = len(labels) - labels.count(-1), max(labels, default=-1) + 1
    weight = math.factorial(m) / n / m**n if n else 1
    poisson = {size: MEAN_WORDS**size / math.factorial(size) for size in range(1, 13)}
    for colour in range(m):
        places = [i for i, label in enumerate(labels) if label == colour]
        pattern = tuple((i > places[0] and i - 1 not in places, tokens[i]) for i in places)
        size, gaps = len(places), sum(gap for gap, _ in pattern)
        base = poisson[size] / sum(poisson.values()) / size / math.comb(size - 1, gaps)
        base *= math.prod(token_probs[tokens[i]] for i in places)
        weight *= (uses[pattern] + CONCENTRATION * base) / (uses.total() + CONCENTRATION)
        uses[pattern] += 1
    return weight


def enumerate_states(targets, sources):
    """Yields each state as the sampler lays it out, its joint weight, and its target patterns."""
    target_probs, source_probs = unigram(targets), unigram(sources)
    unlinked = 0.5 if source_probs else 1
    probs = {(e, None): prob * unlinked for e, prob in target_probs.items()}
    for (e, f), prob in model_one(targets, sources).items():
        probs[e, f] = target_probs[e] * 0.5 * (0.9 * prob * (prob >= 1e-3) + 0.1 * source_probs[f])
    for states in product(*map(sentence_states, targets, sources)):
        weight, uses, source_uses = 1, Counter(), Counter()
        for target, source, (labels, source_labels, links) in zip(
            targets, sources, states, strict=True
        ):
            tokens = [(e, None) for e in target]
            for s, t in enumerate(links):
                if t >= 0:
                    tokens[t] = target[t], source[s]
                    distance = abs((t + 0.5) / len(target) - (s + 0.5) / len(source))
                    weight *= 8 * math.exp(-4 * distance) / len(target)
            weight *= weigh_colours(tokens, labels, probs, uses)
            weight *= weigh_colours(source, source_labels, source_probs, source_uses)
        yield tuple(tuple(chain(*part)) for part in zip(*states, strict=True)), weight, uses


def spell(pattern):
    return " ".join("__ " * gap + e + (f" ({f})" if f else "") for gap, (e, f) in pattern)


def assert_same_distribution(seen, weights):
    """Independent draws would be about `noise` away. A chain's are a little further."""
    probs = np.array(list(weights.values())) / sum(weights.values())
    noise = np.sqrt(2 * probs * (1 - probs) / math.pi / seen.total()).sum()
    assert np.abs(probs - [seen[state] / seen.total() for state in weights]).sum() < 2 * noise


@pytest.mark.parametrize(
    ("targets", "sources"),
    [
        (["a b a b", "a b c"], None),
        (["a b a a b"], None),
        (["a b a", "a b"], ["x y", "x"]),
        (["a b"], ["x y x y"]),
        (["a", "b"], ["x y z", "x y"]),
    ],
)
def test_frequencies_match_the_exact_posterior(targets, sources):
    split = [[line.split() for line in side] for side in (targets, sources or [""] * len(targets))]
    states = list(enumerate_states(*split))
    weights = {state: weight for state, weight, _ in states}
    total = sum(weights.values())

    corpus, samples, burn_in = Corpus(targets, sources), 60_000, 20
    options = {"concentration": CONCENTRATION, "mean_words": MEAN_WORDS, "min_count": 1}
    sampler = Sampler(corpus, burn_in=burn_in, **options).run(burn_in)
    seen = Counter()
    for sweeps in range(burn_in + 1, burn_in + samples + 1):
        state = tuple(tuple(part.tolist()) for part in sampler.run(sweeps).colouring().values())
        if state not in seen:
            assert sampler.log_likelihood() == pytest.approx(math.log(weights[state]), abs=1e-5)
        seen[state] += 1

    assert_same_distribution(seen, weights)

    expected = Counter()
    for _, weight, uses in states:
        expected.update({spell(pattern): n * weight / total for pattern, n in uses.items()})
    rows, averages, all_uses = sampler.averages()
    found = dict(zip(corpus.spell(rows), averages, strict=True))
    assert found.keys() <= expected.keys()
    assert {p: found.get(p, 0) for p in expected} == pytest.approx(dict(expected), abs=0.02)
    assert all_uses == pytest.approx(expected.total(), abs=0.02)


def test_the_benchmarks_reference_samples_the_same_posterior():
    sentence = list("abab")
    module = runpy.run_path(Path(__file__).parents[2] / "benchmarks/reference_sampler.py")
    reference = module["ReferenceSampler"]([sentence], CONCENTRATION, MEAN_WORDS)
    seen = Counter()
    for _ in range(10_000):
        reference.sweep()
        labels = {i: n for n, colour in enumerate(sorted(reference.colours[0])) for i in colour}
        seen[tuple(labels[i] for i in sorted(labels)), (), ()] += 1
    assert_same_distribution(
        seen, {s: weight for s, weight, _ in enumerate_states([sentence], [[]])}
    )


def planted(frames, count=900):
    """Sentences of random words in frames; and the same with each random word translated."""
    draw = random.Random(1)
    for _ in range(count):
        gaps = [draw.sample(range(150), draw.randint(1, 4)) for _ in range(4)]
        yield [
            frame.format(*(" ".join(f"{letter}{word}" for word in gap) for gap in gaps))
            for frame, letter in zip(draw.choice(frames), "ws", strict=False)
        ]


@pytest.mark.parametrize("seed", range(3))
def test_planted_patterns_lead_the_ranking(seed):
    frames = ["{} not only {} but {}", "{} ( {} ) {}", "if {} then {} else {}", "{} of course {}"]
    corpus = Corpus(line for (line,) in planted([[frame] for frame in frames]))
    best = {entry.pattern for entry in rank(sample(corpus, seed=seed))[:4]}
    assert best == {"not only __ but", "( __ )", "if __ then __ else", "of course"}


def test_planted_bilingual_patterns_lead_the_ranking():
    frames = [("{} we must {}", "{} debemos {}"), ("they {} their {}", "{} sus {}"), ("{} {}",) * 2]
    corpus = Corpus(*zip(*planted(frames), strict=True))
    first, second = sorted(entry.pattern for entry in rank(sample(corpus))[:2])
    # Nothing in the corpus says which word of a pattern the link belongs to.
    assert first in ("they __ their (sus)", "they (sus) __ their")
    assert second in ("we must (debemos)", "we (debemos) must")


def test_no_pattern_has_more_than_twelve_words():
    corpus = Corpus(["a " * 40] * 50)
    colours = (
        sample(corpus, 60, mean_words=100, concentration=1e6).colouring()["colours"].reshape(50, -1)
    )
    assert max(np.bincount(row).max() for row in colours) == 12


def test_the_seed_decides_the_result():
    corpus = Corpus(line for (line,) in planted([["{} a {} b {}"]], 50))
    first, again, other = (rank(sample(corpus, 10, seed=seed)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("stop", [3, 14])
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, stop):
    corpus = Corpus(*zip(*planted([("{} a {} b {}", "{} x {} {}")], 80), strict=True))
    Sampler(corpus, burn_in=10).run(stop, tmp_path / "broken")
    sample(corpus, 20, checkpoint=tmp_path / "broken")
    sample(corpus, 20, checkpoint=tmp_path / "unbroken")
    assert (tmp_path / "broken").read_bytes() == (tmp_path / "unbroken").read_bytes()


def test_an_interrupt_saves_a_checkpoint_that_resumes_inside_a_sweep(tmp_path):
    corpus = Corpus([" ".join(map(str, range(1000)))] * 200, max_length=1000)
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            Sampler(corpus, burn_in=0).run(
                10**6, tmp_path / "run", lambda *_: signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            )
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    resumed = Sampler.load(tmp_path / "run", corpus)
    sweeps = resumed.sweeps + 1
    assert rank(resumed.run(sweeps)) == rank(Sampler(corpus, burn_in=0).run(sweeps))


def test_a_checkpoint_from_the_first_release_loads():
    sampler = Sampler.load(SAVED, Corpus(*SAVED_CORPUS))
    assert sampler.sweeps == 20
    assert sampler.log_likelihood() == pytest.approx(-52.608541)
    assert rank(sampler, "probability", min_words=1)[0][::2] == ("we (debemos) must", 2.0)
    assert sampler.run(25).sweeps == 25


def test_a_checkpoint_refuses_another_corpus_or_other_options():
    with pytest.raises(InputError, match="made from another corpus"):
        sample(Corpus(SAVED_CORPUS[0]), checkpoint=SAVED)
    with pytest.raises(InputError, match="made with seed 0, not 4"):
        Sampler.load(SAVED, Corpus(*SAVED_CORPUS), seed=4)


@pytest.mark.parametrize("name", ["colours", "source_colours", "links", "patterns", "tallies"])
def test_a_checkpoint_with_a_wrong_array_is_refused(tmp_path, name):
    meta, arrays = load_model(SAVED, "pattern checkpoint")
    for wrong in (
        arrays[name][:-20],
        np.full_like(arrays[name], 99).repeat(1 + (name == "tallies"), 0),
    ):
        save_model(tmp_path / "run", "pattern checkpoint", meta, {**arrays, name: wrong})
        with pytest.raises(InputError, match="run: the model is damaged"):
            Sampler.load(tmp_path / "run", Corpus(*SAVED_CORPUS))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sweeps": 5, "burn_in": 5}, "leave no sample"),
        ({"concentration": math.nan}, "concentration must be"),
        ({"mean_words": 0}, "mean_words must be"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        sample(Corpus(["a b"]), **options)
