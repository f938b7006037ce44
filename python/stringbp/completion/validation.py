"""Tests a fit on held-out cells, and fits its factor weights and calibration to the outcome."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stringbp.automata.weights import Floats
from stringbp.completion.added_exponents import fit_exponents
from stringbp.completion.corpus_bias import CorpusBias
from stringbp.completion.early_exits import RISKS, choose_exits, least_supports
from stringbp.completion.fitted import Fitted
from stringbp.completion.items import Item
from stringbp.completion.masking import MaskedRow, Masking, tally
from stringbp.completion.outcomes import Outcomes
from stringbp.completion.solutions import Solution
from stringbp.factors.edit_model import EditModel

_MASKED_CELLS = 1500
_PROBED_CELLS = 400
_PRIOR_CELLS = 2


@dataclass(frozen=True)
class Validator:
    """Hides cells, and fills them with the models that never saw them.

    Attributes:
        train_edit: Trains an edit model on other items.
        held_out_columns: By fold, whole columns that the decoder's snapshot has not seen. Their
            cells stand for the holes in columns that have no examples.
    """

    items: Sequence[Item]
    masking: Masking
    threads: int
    progress: Callable[[str, int, int], None]
    train_edit: Callable[[Sequence[Item]], EditModel]
    held_out_columns: Sequence[frozenset[int]] = ()

    def refit(self, fitted: Fitted, random: np.random.Generator) -> Fitted:
        solutions: list[Solution] = []
        right: list[bool] = []
        owners: list[tuple[bool, int]] = []
        credits: list[float] = []
        tried: list[MaskedRow] = []
        for model, masked_rows, new_columns in self._tests(fitted, random):
            items, wanted = [r.item for r in masked_rows], [r.answers.forms for r in masked_rows]
            for batch in model.solver(self.threads).solve_held_out(items, wanted):
                for solution in batch:
                    answers, column = masked_rows[solution.row].answers, solution.column
                    if forms := answers.forms.get(column):
                        solutions.append(solution._replace(row=len(tried) + solution.row))
                        right += [text in forms for text in solution.candidates.texts()]
                        credits.append(self.masking.credit(answers, column))
                        owners.append(
                            (True, column) if column in new_columns else (False, answers.number)
                        )
            # The tally of each column is of the model that has seen the column.
            tried += (row._replace(answers=row.answers.without(new_columns)) for row in masked_rows)
        if not solutions:
            return replace(fitted, held_out={})
        outcomes, former = Outcomes.of([each.outcome for each in solutions]), fitted.factor_weights
        is_right = np.array(right)
        importance = self._weights(owners, [each.column for each in solutions]) * credits
        added, outcomes = fit_exponents(fitted.added, solutions, outcomes, is_right, importance)
        weights = former.fit(outcomes, is_right, importance)
        outcomes = weights.reweigh(outcomes, former)
        best = outcomes.ranking()[outcomes.hole_starts]
        hits = {(s.row, s.column) for s, place in zip(solutions, best, strict=True) if right[place]}
        held_out = tally(tried, hits, fitted.columns.names)
        cells = {(tried[s.row].item.number, s.column): n for n, s in enumerate(solutions)}
        once = [*cells.values()]  # A cell that was hidden several times counts once.
        places = best - outcomes.hole_starts
        exits = choose_exits(
            [solutions[n].early for n in once],
            [solutions[n].candidates.texts()[places[n]] for n in once],
            weights.probabilities(outcomes)[best[once]],
            RISKS[fitted.effort],
            least_supports(fitted.factors),
        )
        bias = CorpusBias.of(self.items, self.masking, fitted.columns)
        fitted = replace(fitted, added=added, factor_weights=weights, held_out=held_out)
        return replace(fitted, corpus_bias=bias, exits=exits)

    def count_errors(self, fitted: Fitted) -> tuple[int, int]:
        """How many cells are wrong, and of how many, in a quick test with few holes a row."""
        random, folds = np.random.default_rng(0), self._folds(fitted)
        is_right: dict[tuple[int, int], bool] = {}  # By item and column, at the first try.
        for fold, items in folds.items():
            rows = self.masking.masked_rows(items, _PROBED_CELLS // len(folds), random, False)
            solved = fitted.without_fold(fold).solver(self.threads).solve([r.item for r in rows])
            best = {
                (each.row, each.column): each.candidates.best(1).texts(fitted.columns.kind)[0]
                for _, batch in solved
                for each in batch
            }
            for row, (item, answers) in enumerate(rows):
                for hole in item.holes:
                    is_right.setdefault(
                        (item.number, hole), best.get((row, hole)) in answers.forms[hole]
                    )
        return len(is_right) - sum(is_right.values()), len(is_right)

    def _folds(self, fitted: Fitted) -> dict[int, list[Item]]:
        folds = defaultdict(list)
        for item in self.items:
            if (fold := fitted.fold_of(item.number)) >= 0:
                folds[fold].append(item)
        return dict(sorted(folds.items()))

    def _tests(
        self, fitted: Fitted, random: np.random.Generator
    ) -> Iterator[tuple[Fitted, list[MaskedRow], frozenset[int]]]:
        """For each fold its models, rows for them to fill, and the columns that are new to them."""
        folds, with_holes = self._folds(fitted), fitted.planner().joins_holes
        for done, (fold, held_out) in enumerate(folds.items(), 1):
            cells, model = _MASKED_CELLS // len(folds), fitted
            new = self.held_out_columns[fold] if self.held_out_columns else frozenset()
            rows = self.masking.masked_rows(
                [item.without(new) for item in held_out], cells, random, with_holes
            )
            if new:
                edit = self.train_edit([item.without(new) for item in self.items])
                model = fitted.with_edit(edit)
                rows += self.masking.masked_columns(self.items, new, cells, random)
            yield model.without_fold(fold), rows, new
            self.progress("testing", done, len(folds))

    def _weights(self, owners: Sequence[tuple[bool, int]], columns: Sequence[int]) -> Floats:
        """Importance weights: each column counts as its real holes do, and the new ones together as
        those in columns without a form. The cells of one row, or of one new column, succeed and
        fail together, so they count for less than as many.
        """
        counts = Counter(owners)
        weights: Floats = np.array([counts[owner] for owner in owners]) ** -0.5
        if not (holes := self.masking.hole_counts):
            return weights
        groups = [-1 if is_new else c for (is_new, _), c in zip(owners, columns, strict=True)]
        wanted = {**holes, -1: self.masking.new_share * holes.total()}
        tested = Counter(groups)
        # A column without holes may have some in the next table, and one tested cell says little.
        ratios = np.array([(wanted.get(g, 0) + 1) / (tested[g] + _PRIOR_CELLS) for g in groups])
        # The weights sum to the effective sample size (Kish 1965).
        scaled: Floats = weights * ratios * (weights @ ratios) / (weights @ ratios**2)
        return scaled
