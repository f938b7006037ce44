"""Graphical models over strings.

Public names are imported on first use, so that the command line starts quickly.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stringbp._core import StringList as StringList
    from stringbp.automata import Acceptor as Acceptor
    from stringbp.automata import Alphabet as Alphabet
    from stringbp.automata import Transducer as Transducer
    from stringbp.combination import Combiner as Combiner
    from stringbp.completion.model import TableModel as TableModel
    from stringbp.completion.streaming import TableStream as TableStream
    from stringbp.errors import BudgetError as BudgetError
    from stringbp.errors import DivergenceError as DivergenceError
    from stringbp.errors import ImpossibleError as ImpossibleError
    from stringbp.errors import InputError as InputError
    from stringbp.errors import StringBPError as StringBPError
    from stringbp.errors import UnsupportedError as UnsupportedError
    from stringbp.factors.base import BatchFactor as BatchFactor
    from stringbp.factors.base import Factor as Factor
    from stringbp.factors.base import Job as Job
    from stringbp.factors.concat import Concat as Concat
    from stringbp.factors.decoder import DecoderFactor as DecoderFactor
    from stringbp.factors.edges import EdgeModel as EdgeModel
    from stringbp.factors.edit import EditFactor as EditFactor
    from stringbp.factors.edit_data import EditRow as EditRow
    from stringbp.factors.edit_model import EditModel as EditModel
    from stringbp.factors.ready_made import EditDistance as EditDistance
    from stringbp.factors.ready_made import LengthLimit as LengthLimit
    from stringbp.factors.ready_made import Lexicon as Lexicon
    from stringbp.factors.ready_made import NgramModel as NgramModel
    from stringbp.factors.regex import Regex as Regex
    from stringbp.inference import Belief as Belief
    from stringbp.inference import Beliefs as Beliefs
    from stringbp.inference import FactorGraph as FactorGraph
    from stringbp.inference import infer_many as infer_many
    from stringbp.inference.annealing import Assignment as Assignment
    from stringbp.inference.annealing import Cooling as Cooling
    from stringbp.inference.annealing import anneal_many as anneal_many
    from stringbp.inference.approximations import Approximation as Approximation
    from stringbp.inference.approximations import KBest as KBest
    from stringbp.inference.approximations import Mixture as Mixture
    from stringbp.inference.approximations import Ngram as Ngram
    from stringbp.inference.learning import fit_em as fit_em
    from stringbp.neural import BiLSTMFactor as BiLSTMFactor
    from stringbp.neural import Seq2SeqFactor as Seq2SeqFactor
    from stringbp.patterns import PatternFactor as PatternFactor
    from stringbp.queries.alignment import align as align
    from stringbp.queries.analysis import analyze as analyze
    from stringbp.queries.explanation import explain as explain
    from stringbp.queries.export import export as export
    from stringbp.queries.questions import ask as ask
    from stringbp.queries.report import write_report as write_report
    from stringbp.queries.rules import rules as rules
    from stringbp.queries.suspects import check as check
    from stringbp.tables.evaluation import evaluate as evaluate
    from stringbp.tables.evaluation import hold_out as hold_out
    from stringbp.tables.table import Table as Table

    __version__: str

_MODULES = {
    "Acceptor": "automata",
    "Alphabet": "automata",
    "Approximation": "inference.approximations",
    "Assignment": "inference.annealing",
    "BatchFactor": "factors.base",
    "Belief": "inference",
    "Beliefs": "inference",
    "BiLSTMFactor": "neural",
    "BudgetError": "errors",
    "Combiner": "combination",
    "Concat": "factors.concat",
    "Cooling": "inference.annealing",
    "DecoderFactor": "factors.decoder",
    "DivergenceError": "errors",
    "EdgeModel": "factors.edges",
    "EditDistance": "factors.ready_made",
    "EditFactor": "factors.edit",
    "EditModel": "factors.edit_model",
    "EditRow": "factors.edit_data",
    "Factor": "factors.base",
    "FactorGraph": "inference",
    "ImpossibleError": "errors",
    "InputError": "errors",
    "Job": "factors.base",
    "KBest": "inference.approximations",
    "LengthLimit": "factors.ready_made",
    "Lexicon": "factors.ready_made",
    "Mixture": "inference.approximations",
    "Ngram": "inference.approximations",
    "NgramModel": "factors.ready_made",
    "PatternFactor": "patterns",
    "Regex": "factors.regex",
    "Seq2SeqFactor": "neural",
    "StringBPError": "errors",
    "StringList": "_core",
    "Table": "tables.table",
    "TableModel": "completion.model",
    "TableStream": "completion.streaming",
    "Transducer": "automata",
    "UnsupportedError": "errors",
    "align": "queries.alignment",
    "analyze": "queries.analysis",
    "anneal_many": "inference.annealing",
    "ask": "queries.questions",
    "check": "queries.suspects",
    "evaluate": "tables.evaluation",
    "explain": "queries.explanation",
    "export": "queries.export",
    "fit_em": "inference.learning",
    "hold_out": "tables.evaluation",
    "infer_many": "inference",
    "rules": "queries.rules",
    "write_report": "queries.report",
}

if not TYPE_CHECKING:  # A type checker that saw these would accept any misspelled name.
    __all__ = [name for name, module in _MODULES.items() if module != "neural"]  # It is optional.

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version(__name__)
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from stringbp.argument_types import explain_wrong_types

        import_module(f"{__name__}.{_MODULES[name]}")
        # All that are loaded by now, since users also reach classes through results.
        for other, module in _MODULES.items():
            loaded = getattr(sys.modules.get(f"{__name__}.{module}"), other, None)
            if loaded is not None and other not in globals():
                globals()[other] = explain_wrong_types(loaded)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
