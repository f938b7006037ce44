"""Gappy patterns, such as `not only __ but`: finding them in a corpus, and scoring with them."""

from stringbp.argument_types import explain_wrong_types_in
from stringbp.patterns.corpus import Corpus
from stringbp.patterns.factor import CandidateList, PatternFactor
from stringbp.patterns.files import read_classes, read_scores
from stringbp.patterns.options import SamplerOptions
from stringbp.patterns.rankings import RankedPattern, count_matches, examples, rank, word_pairs
from stringbp.patterns.sampler import Sampler, sample

__all__ = [
    "CandidateList",
    "Corpus",
    "PatternFactor",
    "RankedPattern",
    "Sampler",
    "SamplerOptions",
    "count_matches",
    "examples",
    "rank",
    "read_classes",
    "read_scores",
    "sample",
    "word_pairs",
]
explain_wrong_types_in(globals())
