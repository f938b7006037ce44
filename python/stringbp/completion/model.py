"""The model that fills the holes in a table."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast, overload

from stringbp.automata import Acceptor, Transducer
from stringbp.automata.acceptor import require_count
from stringbp.cluster import Client
from stringbp.completion.added_factors import AddedFactor, AddedFactors
from stringbp.completion.drawing import DRAWN_SOURCES, draw_model
from stringbp.completion.edge_models import chosen_models
from stringbp.completion.evidence import Answers, Evidence
from stringbp.completion.fitted import Fitted
from stringbp.completion.graphs import FAMILIES, Edge
from stringbp.completion.items import (
    Columns,
    Item,
    filled_columns,
    find_column,
    require_shared_columns,
)
from stringbp.completion.known_words import KnownWords
from stringbp.completion.predicting import Predictor
from stringbp.completion.progress import Progress
from stringbp.completion.shortfalls import Shortfalls
from stringbp.completion.summary import describe_fit
from stringbp.drawing import Drawable
from stringbp.errors import InputError
from stringbp.factors.base import Factor
from stringbp.factors.edit import EditFactor
from stringbp.inference import FactorGraph
from stringbp.storage import StrPath, load_model, reading_model, save_model
from stringbp.tables.coercion import TableLike, as_tables, is_frame
from stringbp.tables.family_tree import FamilyTree, read_tree
from stringbp.tables.names import listed, nfc
from stringbp.tables.options import EFFORTS
from stringbp.tables.row import Row
from stringbp.tables.side_files import Predictions, best_forms, read_graph, read_words
from stringbp.tables.table import Cell, Table
from stringbp.threads import thread_count

if TYPE_CHECKING:
    import pandas as pd
    from graphviz import Digraph

    from stringbp.completion.training import Fold, Trainer

_KIND = "table-model"


class TableModel(Drawable):
    """Learns from a table's filled cells to predict its holes. Each row is one factor graph.

    Args:
        graph: "auto", which follows each row's evidence; "star", "chain", "tree" or "loopy"; a
            list of pairs (source column, target column); a file with one pair a line; or a family
            tree in Newick form, as a text or a file, whose inner nodes are hidden.
        factor: What each edge is: "edit", "decoder", or with PyTorch "bilstm" or "seq2seq".
            "auto" is the edit model, joined by the decoder if it makes enough errors on held-out
            cells. Several, in a list or with commas between them, are multiplied. A configured
            factor stands for its name, and any other factor with `fit(pairs, weights)` is trained
            once for each edge.
        effort: How much work goes into learning: "low", "normal" or "high". At "low", the factor
            "auto" is the edit model alone.
        root: The column that fixed graphs start from: by default the lemma, or else the fullest.
        hidden: Names for variables that no row shows, such as ancestors. They are predicted too.
        words: For some columns, a file of words that they may hold, with optional counts.
        jobs: The number of threads; by default, every core. It does not change the results.
        seed: For all random choices.
        client: A `distributed.Client`, whose workers then do the work, with the same results.
    """

    def __init__(
        self,
        graph: StrPath | Sequence[tuple[str, str]] = "auto",
        *,
        factor: str | Factor | Sequence[str | Factor] = "auto",
        effort: str = "normal",
        root: str | None = None,
        hidden: Sequence[str] = (),
        words: Mapping[str, StrPath | Mapping[str, float]] | None = None,
        jobs: int | None = None,
        seed: int = 0,
        client: Client | None = None,
    ) -> None:
        require_count("seed", seed, least=0)
        if effort not in EFFORTS:
            raise InputError(f"effort must be one of {', '.join(EFFORTS)}, not {effort!r}")
        (self._factors, self._configured), self.effort = chosen_models(factor), effort
        self._added: tuple[AddedFactor, ...] = ()
        self.graph, self.root, self._words = graph, root, dict(words or {})
        self.hidden = [hidden] if isinstance(hidden, str) else list(hidden)
        self.threads, self.seed = thread_count(jobs), seed
        self.client = client
        self._fitted: Fitted | None = None

    def add_factor(
        self,
        factor: Factor | Acceptor | Transducer | StrPath,
        *columns: str,
        weight: float | None = None,
        name: str | None = None,
    ) -> Self:
        """Multiplies each row's graph by a factor on these columns, or by a machine in a file.

        The factor proposes strings as well as scoring them, and bans those that it gives weight 0.

        Args:
            weight: Its exponent. By default `fit` learns one; on a fitted model it is 1.
            name: What explanations call it.
        """
        added = AddedFactor.of(factor, columns, weight, name)
        if fitted := self._fitted:
            added = added.resolved(self._known_column, fitted.columns)
            self._fitted = fitted.adding([added])
        self._added += (added,)
        return self

    def _known_column(self, name: str) -> str:
        if (found := nfc(name.strip())) not in (names := self.fitted.columns.names):
            raise InputError(f"the model has no column {name!r}; choose from {listed(names)}")
        return found

    def fit(self, table: TableLike, *more: TableLike, progress: Progress | None = None) -> Self:
        """Learns from the filled cells of all the tables, whose columns match by name.

        Here and in `predict` and `complete`, a table may be a path or a data frame.
        """
        table, *others = as_tables([table, *more])
        known, rows, _ = KnownWords.learn((table, *others))
        trainer, items = self._trainer(table, others, rows, progress)
        self._fitted = replace(
            trainer.train(items),
            known=trainer.added.without_banned(known),
            seed=self.seed,
            chosen_root=self.root,
            chooses_factors="auto" in self._factors,
        )
        return self

    def folds(
        self, table: Table, *more: Table, progress: Progress | None = None
    ) -> Iterator["Fold"]:
        """Cross-validates on the first table, with this model's options. The model is unchanged."""
        _, rows, members = KnownWords.learn((table, *more))
        trainer, items = self._trainer(table, more, rows, progress)
        own = trainer.columns.items(table.rows)
        items = [item._replace(holes=()) for item in items]  # Only filled cells will be asked for.
        for fold in trainer.cross_validate(items, sum(min(each) < len(own) for each in members)):
            held_out = {
                row: own[row]._replace(number=item.number)
                for word, item in fold.items.items()
                for row in members[word]
                if row < len(own)
            }
            yield fold._replace(items=held_out)

    def _trainer(
        self, table: Table, more: Sequence[Table], rows: Sequence[Row], progress: Progress | None
    ) -> tuple["Trainer", list[Item]]:
        # A saved model starts sooner without these.
        from stringbp.completion.lone_forms import with_guessed_partners
        from stringbp.completion.training import Trainer

        tables = (table, *more)
        for other in more:
            if not (table.is_paradigm and other.is_paradigm):  # Their tags relate any two columns.
                require_shared_columns(other, table.columns, table.name)
        hidden, tree = self._hidden_names(tables), read_tree(self.graph)
        columns = Columns.of(tables, self.root or (tree.inner[0] if tree else None), hidden)
        family, edges = self._chosen_graph(tables, columns, hidden, tree)
        words = {
            find_column(name, tables): each if isinstance(each, Mapping) else read_words(each)
            for name, each in self._words.items()
        }
        items = columns.items(rows)
        added = [
            a.resolved(partial(find_column, tables=tables, hidden=hidden), columns)
            for a in self._added
        ]
        has_grammar = any(len(each.columns) > 1 for each in added)
        trust = 1.0
        if family == "auto" and not has_grammar:
            items, trust = with_guessed_partners(items, self.seed)
        if not any(len(item.forms) > (not has_grammar) for item in items):
            raise InputError(
                f"{table.name}: no row has two filled cells, so there is nothing to learn from; "
                "fill some more, or use a table that has such rows"
            )
        shown = ({*item.forms, *columns.hidden} for item in items if len(item.forms) > 1)
        if edges and not (has_grammar or any(s.issuperset(e) for s in shown for e in edges)):
            raise InputError(
                "no row shows both ends of an edge, so there is nothing to learn from; "
                "change the graph"
            )
        trainer = Trainer(
            columns,
            family,
            edges,
            words,
            table.reading,
            self.seed,
            self.threads,
            progress or _ignore,
            self._factors,
            self.client,
            self.effort,
            AddedFactors(
                added, columns, (f for i in items for each in i.forms.values() for f in each)
            ),
            self._configured,
            trust,
        )
        return trainer, items

    def _hidden_names(self, tables: Sequence[Table]) -> list[str]:
        """Those that the user named, and the inner nodes of a family tree that no table shows."""
        inner = tree.inner if (tree := read_tree(self.graph)) else []
        attested = {name for table in tables for name in filled_columns(table, inner)}
        return [*dict.fromkeys([*self.hidden, *(name for name in inner if name not in attested)])]

    def with_hidden_columns(self, table: Table, *more: Table) -> Table:
        """A wide table with a column of holes for each hidden variable that it lacks.

        `more` are the other tables that an unfitted model is to learn from.
        """
        missing = self._hidden_to_add(table, *more)
        return table.with_columns(missing) if missing else table

    def _hidden_to_add(self, table: Table, *more: Table) -> list[str]:
        if fitted := self._fitted:
            hidden = fitted.columns.hidden_names
        else:
            hidden = self._hidden_names([table, *more])
        return [name for name in hidden if name not in table.columns and table.layout == "wide"]

    def _chosen_graph(
        self,
        tables: Sequence[Table],
        columns: Columns,
        hidden: Sequence[str],
        tree: FamilyTree | None,
    ) -> tuple[str, list[Edge]]:
        """The graph's family, with its edges if the user gave them."""
        graph = self.graph
        if isinstance(graph, str) and (graph == "auto" or graph in FAMILIES):
            return graph, []
        if tree:
            named = [([*pair], "the family tree") for pair in tree.edges]
        elif isinstance(graph, str | os.PathLike):
            if not Path(graph).exists():
                raise InputError(
                    f"{graph}: is no file, nor one of auto, {', '.join(FAMILIES)}; correct it"
                )
            named = [(pair, f"{graph}, line {line}") for *pair, line in read_graph(graph)]
        else:
            named = [([*pair], f"the edge {pair!r}") for pair in graph]
        edges = []
        for pair, where in named:
            try:
                ends = [columns.numbers[find_column(str(name), tables, hidden)] for name in pair]
            except InputError as error:
                raise InputError(f"{where}: {error}, or declare it hidden") from None
            if len(ends) != 2 or ends[0] == ends[1]:
                raise InputError(f"{where}: an edge joins two different columns; correct it")
            edges.append((ends[0], ends[1]))
        if not edges:
            raise InputError("the graph has no edges; give pairs of column names")
        return "given", list(dict.fromkeys(edges))

    def predict(
        self,
        table: TableLike,
        nbest: int = 1,
        *,
        decode: str = "best",
        inference: str = "bp",
        progress: Progress | None = None,
    ) -> dict[Cell, list[tuple[str, float]]]:
        """Returns up to `nbest` forms for each hole, with the probability that each is right.

        They may sum to less than 1. A hole that nothing leads to is left out. `decode` is
        "best" for the likeliest forms first, or "edit-distance" for the least expected distance.
        With `inference` "anneal", each hole's first form is from its row's best joint assignment.
        The holes are those of `with_hidden_columns(table)`.
        """
        (table,) = as_tables([table], self.reading)
        if hidden := self._hidden_to_add(table):
            table = replace(table, rows=[replace(r, holes=(*r.holes, *hidden)) for r in table.rows])
        predictor = Predictor(
            self.fitted.including(table), nbest, decode, inference, self.threads, self.seed
        )
        asked = [index for index, row in enumerate(table.rows) if row.asked]
        answers: list[Answers] = []
        for batch in predictor.answer((table.rows[index] for index in asked), self.client):
            answers += batch
            (progress or _ignore)("filling", len(answers), len(asked))
        rows = zip(asked, answers, strict=True)
        return {(index, column): found[column] for index, found in rows for column in found}

    @overload
    def complete(
        self, table: Table | StrPath, *, decode: str = ..., inference: str = ...
    ) -> Table: ...

    @overload
    def complete(
        self, table: "pd.DataFrame", *, decode: str = ..., inference: str = ...
    ) -> "pd.DataFrame": ...

    def complete(
        self, table: TableLike, *, decode: str = "best", inference: str = "bp"
    ) -> "Table | pd.DataFrame":
        """Returns the table with its holes filled. One that nothing leads to keeps its mark.

        A data frame comes back as one, with its own columns, index and types.
        """
        read = self.with_hidden_columns(*as_tables([table], self.reading))
        filled = read.filled(best_forms(self.predict(read, decode=decode, inference=inference)))
        return filled.to_frame() if is_frame(table) else filled

    def warnings(self, table: Table, predictions: Predictions) -> list[str]:
        """Names the table's unseen symbols, and says why any hole has no prediction."""
        shortfalls = Shortfalls(self.fitted.including(table))
        for index, row in enumerate(table.rows):
            if asked := row.asked:
                shortfalls.add(row, {column for column in asked if (index, column) in predictions})
        columns = self.fitted.columns
        unshown = [name for name in columns.hidden_names if name not in table.columns]
        if unshown and table.layout != "wide":
            return [*shortfalls.warnings(), f"only a wide table gets a column for {unshown[0]}"]
        return [*shortfalls.warnings()]

    def row_graph(self, table: Table, row: int) -> FactorGraph:
        """The factor graph that `predict` solves for a row, with variables named by their columns.

        `graph.infer(**model.inference_options)` gives the beliefs that `predict` calibrates.
        """
        if row not in range(len(table.rows)):
            raise InputError(f"{table.name}: has no row {row!r}; rows are numbered from 0")
        fitted = self.fitted.including(table := self.with_hidden_columns(table))
        (item,) = fitted.columns.items([Evidence(table.rows[row], fitted).row])
        graph, names = (
            fitted.solver(self.threads).graph(item),
            dict(enumerate(fitted.columns.names)),
        )
        rename = cast(Callable[[object], str], names.get)
        graph.factors = [(f, (*map(rename, ends),), weight) for f, ends, weight in graph.factors]
        graph.evidence = {rename(column): each for column, each in graph.evidence.items()}
        return graph

    @property
    def inference_options(self) -> dict[str, Any]:
        """The arguments with which `predict` calls `infer`."""
        return self.fitted.solver(self.threads).inference_options

    def __repr__(self) -> str:
        """Says what training decided, and how many held-out cells it got right."""
        graph = self.graph if isinstance(self.graph, str | os.PathLike) else "given"
        title = f"TableModel: graph {graph}, effort {self.effort}, seed {self.seed}"
        if self._fitted is None:
            return f"<{title}, not fitted>"
        return "<" + "\n  ".join([title, *describe_fit(self._fitted)]) + ">"

    def draw(self, table: Table | None = None) -> "Digraph":
        """The graph as a Graphviz picture. For "auto", it has the edges into each column that the
        table's rows use most, or without a table the most reliable ones.
        """
        return draw_model(self.fitted, table)

    def _drawn_size(self) -> int:
        columns = len(self.fitted.columns.names)
        return columns + (len(self.fitted.edges) or DRAWN_SOURCES * columns)

    @property
    def reading(self) -> Mapping[str, Any]:
        """How the first training table was read. Pass it to `Table.read` as `like`."""
        return self.fitted.reading

    def save(self, path: StrPath) -> None:
        """Writes the model, with its options and the filled cells that it learned from."""
        save_model(path, _KIND, *self.fitted.state(), compress=True)

    @classmethod
    def load(cls, path: StrPath, jobs: int | None = None, client: Client | None = None) -> Self:
        """The saved model, with the options that it was trained with."""
        state = load_model(path, _KIND)
        with reading_model(path):
            fitted = Fitted.from_state(*state)
            names, data = fitted.columns.names, fitted.data
            edit = EditFactor(data.templates, classes=data.classes, analogy=data.analogy)
            named = [edit if name == "edit" else name for name in fitted.factors]
            is_given = fitted.family == "given"
            model = cls(
                [(names[s], names[t]) for s, t in fitted.edges] if is_given else fitted.family,
                factor="auto" if fitted.chooses_factors else named,
                effort=fitted.effort,
                root=fitted.chosen_root,
                hidden=fitted.columns.hidden_names,
                words=fitted.words,
                seed=fitted.seed,
            )
        model.threads, model.client, model._fitted = thread_count(jobs), client, fitted
        model._added = tuple(
            a if a.is_fixed else replace(a, exponent=1.0) for a in fitted.added.given
        )
        return model

    def must_learn(self, more: Sequence[Table] = ()) -> bool:
        """Whether it is unfitted. If not, being offered `more` to learn from is an error."""
        if self._fitted and more:
            raise InputError("a fitted model learns nothing; give a new one, or no more tables")
        return self._fitted is None

    @property
    def fitted(self) -> Fitted:
        """What the model has learned. Its layout may change between releases."""
        if self._fitted is None:
            raise InputError("this TableModel has not learned anything yet; call fit first")
        return self._fitted


def _ignore(stage: str, done: int, total: int) -> None:
    """Progress that nobody watches."""
