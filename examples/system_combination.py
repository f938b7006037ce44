"""Three transcripts, each with a mistake of its own, give the sentence that none of them has."""

import stringbp as sbp

transcripts = [
    ["The fairy leaves at noon, weather permitting."],
    ["The ferry leaves at noon, whether permitting."],
    ["The ferry leaves noon, weather permitting."],
]
print(sbp.Combiner().combine(transcripts)[0])
print(sbp.Combiner(level="char").combine([["harbcur"], ["hanbour"], ["harbou"]])[0])
