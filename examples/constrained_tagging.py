"""A tagger and a constraint in one factor graph: a sentence must have exactly one verb.

No first-order tagger can learn that rule. The training sentences are invented and model-labelled.
"""

import stringbp as sbp
from stringbp.tagging import CRF

TRAINING = {
    "the crew sails the boats": "DET NOUN VERB DET NOUN",
    "the old sleep": "DET NOUN VERB",
    "the old man sleeps": "DET ADJ NOUN VERB",
    "the old man rows": "DET ADJ NOUN VERB",
    "the old man sings": "DET ADJ NOUN VERB",
    "dogs see the old man": "NOUN VERB DET ADJ NOUN",
    "sailors man ships": "NOUN VERB NOUN",
}
tagger = CRF(templates=["%x[0,0]"], c2=0.1)
tagger.fit([text.split() for text in TRAINING], [tags.split() for tags in TRAINING.values()])

others = [(state, state, tag, 1) for state in (0, 1) for tag in tagger.classes_ if tag != "VERB"]
one_verb = sbp.Acceptor.from_arcs([*others, (0, 1, "VERB", 1)], finals={1: 1}, kind="token")

sentence = ("the", "old", "man", "the", "boats")
graph = sbp.FactorGraph()
graph.add_factor(tagger.factor(), "words", "tags")
graph.add_factor(one_verb, "tags")
graph.observe("words", sentence)

for name, tags in (("alone", tagger.lattice(sentence)), ("one verb", graph.infer(k=None)["tags"])):
    ((best, probability),) = tags.best(1)
    print(f"{name:10}{' '.join(best):28}{probability:.2f}")
