"""Belief propagation: schedules, approximations and beliefs."""

from stringbp.inference.beliefs import Belief, Beliefs
from stringbp.inference.factor_graph import FactorGraph, infer_many

__all__ = ["Belief", "Beliefs", "FactorGraph", "infer_many"]
