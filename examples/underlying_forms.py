"""Learns stems, suffixes and phonology from words alone (Cotterell, Peng and Eisner 2015).

In this made-up language, b, d and g are devoiced at the end of a word and before t.
"""

import itertools
import re

import stringbp as sbp

STEMS = ["".join(sounds) for sounds in itertools.product("lmr", "aio", "bdgptkn")]
SUFFIXES = {"singular": "", "plural": "e", "dative": "um", "genitive": "ta", "locative": "ni"}


def pronounce(underlying: str) -> str:
    return re.sub("[bdg](?=t|$)", lambda stop: "ptk"["bdg".index(stop[0])], underlying)


# The model sees a number for each stem and a name for each suffix, and four words in five.
words = {(n, case): pronounce(s + t) for n, s in enumerate(STEMS) for case, t in SUFFIXES.items()}
held_out = list(zip(range(len(STEMS)), itertools.cycle(SUFFIXES)))
heard = {key: word for key, word in words.items() if key not in held_out}

graph = sbp.FactorGraph()
prior = sbp.NgramModel(list(heard.values()), order=1)
phonology = sbp.EditFactor()
for morpheme in [*range(len(STEMS)), *SUFFIXES]:
    graph.add_factor(prior, morpheme)
for stem, suffix in words:
    graph.add_factor(sbp.Concat(), stem, suffix, ("underlying", stem, suffix))
    graph.add_factor(phonology, ("underlying", stem, suffix), (stem, suffix))
for key, word in heard.items():
    graph.observe(key, word)

[beliefs] = sbp.fit_em(graph)
best = {name: belief.best()[0][0] for name, belief in beliefs.items()}

print("suffixes:", {case: best[case] for case in SUFFIXES})
print(f"stems right: {sum(best[n] == stem for n, stem in enumerate(STEMS))} of {len(STEMS)}")
print(f"held-out words right: {sum(best[k] == words[k] for k in held_out)} of {len(held_out)}")
print(f"/{best['underlying', 0, 'singular']}/ is pronounced [{best[0, 'singular']}]")
