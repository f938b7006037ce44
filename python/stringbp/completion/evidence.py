"""A row on its way to the solver, and its answers on their way back."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import chain

from stringbp.automata import Text
from stringbp.completion.fitted import Fitted
from stringbp.completion.unseen_symbols import BackedOff
from stringbp.factors.ready_made import LengthLimit
from stringbp.factors.regex import Regex
from stringbp.tables.row import Row

Answers = dict[str, list[tuple[str, float]]]
"""For some of a row's holes, the candidates with their probabilities, best first."""


class Evidence:
    """All that a model can use to fill the holes of one row.

    Attributes:
        row: With the known forms of its word, its likeliest categories, and known symbols.
    """

    __slots__ = ("_asked", "_backed_off", "_categories", "_extended", "_fitted", "_trust", "row")

    def __init__(self, row: Row, fitted: Fitted, withheld: str | None = None) -> None:
        """`withheld` is a hole to leave to the solver, even if its form is known."""
        self._asked, self._fitted = row, fitted
        self._extended = self._extend(row, withheld)
        self._backed_off = BackedOff.of(self._extended, fitted.alphabets)
        row = self._backed_off.row
        if row is not self._extended and self._backed_off.is_exact:
            row = self._extend(row, withheld)  # In another case, it may be a known word after all.
        self._categories: Answers = {}
        self._trust = 1.0
        for name in row.unknown_categories:
            if values := fitted.classifier(name).predict(row):
                self._categories[name] = values
                self._trust *= values[0][1] if name in fitted.columns.categories else 1
        if self._categories:
            likeliest = {name: values[0][0] for name, values in self._categories.items()}
            row = replace(row, categories={**row.categories, **likeliest})
        self.row = row

    def _extend(self, row: Row, withheld: str | None) -> Row:
        row = self._fitted.known.extend(row)
        if withheld is None or withheld not in row.forms:
            return row
        others = {name: forms for name, forms in row.forms.items() if name != withheld}
        return replace(row, forms=others, holes=(*row.holes, withheld))

    def settled(self, nbest: int) -> Answers:
        """The categories, and the known forms, whose alternatives share the probability."""
        answers = {}
        for name in self._asked.unknown_categories:
            if value := self.row.categories.get(name):
                answers[name] = self._categories.get(name, [(value, 1.0)])[:nbest]
        for hole in self._asked.holes:
            if forms := self._extended.forms.get(hole):
                answers[hole] = [(form, 1 / len(forms)) for form in forms[:nbest]]
            elif forms := self.row.forms.get(hole):
                recased = (self._backed_off.recased(hole, form) for form in forms[:nbest])
                answers[hole] = [(form, 1 / len(forms)) for form in recased]
        return answers

    def test_for(self, hole: str) -> Callable[[Text], bool]:
        """Tells whether a string can be an answer. A user's factor may bring symbols of its own.

        A pattern brings only those that it names.
        """
        fitted = self._fitted
        if not (fitted.words or fitted.added.given):
            return self._backed_off.test_for(hole)
        added = [each.factor for each in fitted.added.given if hole in each.columns]
        if hole in fitted.words or not all(isinstance(f, Regex | LengthLimit) for f in added):
            return bool
        named = "".join(f.pattern for f in added if isinstance(f, Regex) and not f.forbid)
        return self._backed_off.test_for(hole, named)

    def trust(self, hole: str, without: str | None = None) -> float:
        """What the solver's probabilities are multiplied by, for what is unsure in the row."""
        return self._trust * self._backed_off.trust(hole, without)

    def discounted(self, answers: Answers) -> Answers:
        """The row's answers, made less sure where the pattern of holes speaks against them."""
        if (bias := self._fitted.corpus_bias) is None:
            return answers
        best = {hole: answers[hole][0] for hole in self.row.holes if hole in answers}
        trusts = bias.trusts(self._extended.forms, best)
        return answers | {c: [(f, trust * p) for f, p in answers[c]] for c, trust in trusts.items()}

    def spell_all(
        self, hole: str, candidates: Iterable[tuple[Text, float]]
    ) -> list[tuple[str, float]]:
        """The solver's answers as the user gets them."""
        trust, spell, recased = (
            self.trust(hole),
            self._fitted.columns.spell,
            self._backed_off.recased,
        )
        sources = [*chain.from_iterable(self._extended.forms.values())]
        return [(recased(hole, spell(hole, text, sources)), trust * p) for text, p in candidates]

    def spell(self, hole: str, text: Text) -> str:
        """The solver's string as the user would write it."""
        return self.spell_all(hole, [(text, 1.0)])[0][0]
