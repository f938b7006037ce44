"""Recovers the stem *bund*, which is never heard alone, from the sounds *bunt* and *bunde*.

Each word is the stem and a suffix, joined and then passed through German final devoicing.
"""

import pynini

import stringbp as sbp

SOUNDS = "abdegknptu"

with pynini.default_token_type("utf8"):
    voiceless = pynini.string_map([("b", "p"), ("d", "t"), ("g", "k")])
    rule = pynini.cdrewrite(voiceless, "", "[EOS]", pynini.union(*SOUNDS).closure())
devoicing = sbp.Transducer.from_pynini(rule, token_type="utf8")

graph = sbp.FactorGraph()
graph.observe("singular suffix", "")
# Nothing is known of the dative suffix.
for case, heard in [("singular", "bunt"), ("dative", "bunde")]:
    graph.add_factor(sbp.Concat(), "stem", f"{case} suffix", f"{case} underlying")
    graph.add_factor(devoicing, f"{case} underlying", case)
    graph.observe(case, heard)
    stems = ", ".join(f"{stem} {p:.2f}" for stem, p in graph.infer()["stem"].best(3))
    print(f"after {heard}: {stems}")

print("dative suffix:", graph.infer()["dative suffix"].best()[0][0])
