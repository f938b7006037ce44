"""Finds the constructions of a toy language, and lets them choose between two sentences."""

import random

import stringbp as sbp
from stringbp import patterns

NOUNS = [
    f"{first}{second}" for first in "bdfgklmnprst" for second in ("am", "el", "ik", "on", "ur")
]
FRAMES = ["{} either {} or {}", "{} neither {} nor {}", "{} ( {} ) {}", "{} {} {}"]

draw = random.Random(0)
sentences = [
    draw.choice(FRAMES).format(
        *(" ".join(draw.sample(NOUNS, draw.randint(2, 4))) for _ in range(3))
    )
    for _ in range(400)
]

corpus = patterns.Corpus(sentences)
best = patterns.rank(patterns.sample(corpus))[:3]
print("found:", ", ".join(sorted(entry.pattern for entry in best)))

graph = sbp.FactorGraph()
graph.observe(
    "heard", {("neither", "tea", "or", "milk"): 0.6, ("neither", "tea", "nor", "milk"): 0.4}
)
graph.add_factor(sbp.PatternFactor({entry.pattern: 1.0 for entry in best}), "heard")
words, prob = graph.infer()["heard"].best()[0]
print(f"{' '.join(words)}: {prob:.2f}")
