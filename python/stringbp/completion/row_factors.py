"""Turns a blueprint into the factors of one row."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from stringbp import _core
from stringbp.automata import Text
from stringbp.completion.added_factors import AddedFactors
from stringbp.completion.ancestors import AncestorEdge, LocalModels
from stringbp.completion.blueprints import BEAM, Blueprint
from stringbp.completion.constraints import ConstrainedEdge
from stringbp.completion.factor_weights import FactorWeights
from stringbp.completion.items import Item
from stringbp.completion.planning import Planner
from stringbp.factors.edges import EdgeModel, ForwardEdge
from stringbp.factors.edit_model import AnalogyModel, EditModel
from stringbp.factors.string_priors import StringPrior, WordListPrior
from stringbp.inference import FactorGraph


class EncodedRow(NamedTuple):
    """An item, and by the name of each model what its `encode_row` made of the filled cells."""

    item: Item
    encodings: Mapping[str, Any]


class RowFactors:
    """All that a model's factors are made from.

    Attributes:
        models: By name, those of the edges; the edit model; and its analogy alone.
    """

    def __init__(
        self,
        edit: EditModel,
        models: Mapping[str, EdgeModel],
        planner: Planner,
        weights: FactorWeights,
        words: Mapping[int, WordListPrior],
        added: AddedFactors,
    ) -> None:
        self._encoders: Mapping[str, EdgeModel] = {"edit": edit, **models}
        self.models = {**self._encoders, "analogy": AnalogyModel(edit)}
        self.weights, self.words = weights, words
        self.priors = _core.StringPriors(edit.core, planner.has_ngram_priors)
        self._planner, self._added = planner, added
        self._local_models = LocalModels(edit.data.rows)

    def encode(self, item: Item, blueprint: Blueprint) -> EncodedRow:
        """`blueprint` is that of the whole row."""
        if not self._planner.follows_evidence:  # Cells off the graph have no say at all.
            joined = {column for factor in blueprint.factors for column in factor.columns}
            joined |= self._added.on_columns(blueprint.added)
            item = item._replace(forms={c: f for c, f in item.forms.items() if c in joined})
        cells, encodings = item.edit_row(), {}
        for name, model in self._encoders.items():
            encodings[name] = model.encode_row(cells)
        encodings["analogy"] = encodings["edit"]
        return EncodedRow(item, encodings)

    def graph(self, row: EncodedRow, blueprint: Blueprint) -> FactorGraph:
        """Its variables are the numbers of columns."""
        graph, (item, encodings) = FactorGraph(), row
        forms: list[Text] = [alternatives[0] for alternatives in item.forms.values()]
        constraints, coupled = self._added.restrictions(blueprint.added, forms)
        ancestors = self._planner.hidden if set(self._planner.hidden) & {*item.holes} else ()
        exponents = self.weights.exponents(blueprint.features).tolist()
        floors = self.weights.floors(blueprint.features).tolist()
        for (name, columns, beam, proposes_inputs), floor, weight in zip(
            blueprint.factors, floors, exponents, strict=True
        ):
            if len(columns) == 1:
                prior = (
                    self.words[columns[0]]
                    if name == "words"
                    else StringPrior(self.priors, name, encodings["edit"], columns[0])
                )
                graph.add_factor(prior, *columns, weight=weight)
                continue
            source, target = columns
            beam = BEAM**3 if target in coupled else beam
            factor = self.models[name].edge(source, target, encodings[name], floor, beam)
            if target in constraints or (proposes_inputs and source in constraints):
                factor = ConstrainedEdge(factor.link, [*map(constraints.get, columns)])
            elif name == "edit" and (source in ancestors or target in ancestors):
                factor = AncestorEdge(factor.link, self._local_models, ancestors, weight)
            elif not proposes_inputs:
                factor = ForwardEdge(factor.link)
            graph.add_factor(factor, source, target, weight=weight)
        self._added.add_to(graph, blueprint.added)
        for column, alternatives in item.forms.items():
            graph.observe(column, alternatives[0] if len(alternatives) == 1 else [*alternatives])
        return graph
