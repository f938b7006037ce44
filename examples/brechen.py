"""Predicts the past tense of German *brechen* jointly, as in Dreyer and Eisner's 2009 talk.

From the infinitive alone, each cell would be regular. One known form, *brach*, corrects the others
by messages that pass between the cells.
"""

import stringbp as sbp

LETTERS = "abcdefghijklmnopqrstuvwxyzäöüß"


def rule(endings: dict[tuple[str, str], float], vowel_change: float = 0.0) -> sbp.Transducer:
    """Copies a stem, in which e may become a, then replaces one ending with another."""
    arcs = [(0, 0, letter, letter, 1.0) for letter in LETTERS] + [(0, 0, "e", "a", vowel_change)]
    finals = {}
    for (old, new), weight in endings.items():
        state = 0
        for pair in [(letter, None) for letter in old] + [(None, letter) for letter in new]:
            arcs.append((state, state := len(arcs), *pair, 1.0))
        finals[state] = weight
    return sbp.Transducer.from_arcs(arcs, finals)


graph = sbp.FactorGraph()
graph.add_factor(rule({("en", "te"): 0.8, ("en", ""): 0.2}, 0.3), "infinitive", "ich")
graph.add_factor(rule({("en", "test"): 0.8, ("en", "st"): 0.2}, 0.3), "infinitive", "du")
graph.add_factor(rule({("en", "ten"): 0.8, ("en", "en"): 0.2}, 0.3), "infinitive", "wir")
graph.add_factor(rule({("", "st"): 1.0}), "ich", "du")
graph.add_factor(rule({("e", "en"): 0.5, ("", "en"): 0.5}), "ich", "wir")
graph.add_factor(rule({("est", "en"): 0.5, ("st", "en"): 0.5}), "du", "wir")

for cell, form in [("infinitive", "brechen"), ("ich", "brach")]:
    graph.observe(cell, form)
    beliefs = graph.infer(k=100)
    guesses = [f"{name} {beliefs[name].best()[0][0]}" for name in ("ich", "du", "wir")]
    print(f"given {form}: {', '.join(guesses)}")
