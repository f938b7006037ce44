"""Sequence labelling with linear-chain and semi-Markov conditional random fields."""

from stringbp.argument_types import explain_wrong_types_in
from stringbp.tagging.conll import ConllFile
from stringbp.tagging.models import CRF, HMM, MEMM, SemiMarkovCRF
from stringbp.tagging.optimizers import Iteration
from stringbp.tagging.scores import Scores, evaluate
from stringbp.tagging.tagger import Tagger
from stringbp.tagging.templates import default_templates, read_templates

__all__ = [
    "CRF",
    "HMM",
    "MEMM",
    "ConllFile",
    "Iteration",
    "Scores",
    "SemiMarkovCRF",
    "Tagger",
    "default_templates",
    "evaluate",
    "read_templates",
]
explain_wrong_types_in(globals())
