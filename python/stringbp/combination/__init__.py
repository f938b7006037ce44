"""System combination: decoding one hidden string from the outputs of several systems."""

from stringbp.combination.combiner import Combiner
from stringbp.combination.factors import NgramChannel, Splices

__all__ = ["Combiner", "NgramChannel", "Splices"]
