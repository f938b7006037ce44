"""From a form to its lemma and cell."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple
from weakref import WeakKeyDictionary

from stringbp.automata import Text
from stringbp.automata.acceptor import require_count
from stringbp.completion.model import TableModel
from stringbp.completion.progress import Progress
from stringbp.errors import InputError
from stringbp.queries.guessing import PROPOSALS, Guesser, Paradigm
from stringbp.tables.io.unimorph import LEMMA
from stringbp.tables.names import part_of_speech
from stringbp.tables.row import Row
from stringbp.tables.table import Table

_MAX_FILLED_HOLES = 20_000
_FORMS_FOR_HOLE = 3
_MAX_SYMBOLS = 200
"""A longer word is looked up, but not guessed at."""
_NEGLIGIBLE = 0.05
"""Unless a number of analyses is asked for, those under this share of the best one are left out."""
_IMPOSSIBLE = 1e-9


class Analysis(NamedTuple):
    """`probability` is that of this lemma and column given the word, so syncretic cells share."""

    lemma: str
    column: str
    probability: float


def analyze(
    words: Iterable[str],
    model: TableModel,
    nbest: int | None = None,
    *,
    lemmas: Iterable[str] | Mapping[str, float] = (),
    together: bool = True,
    progress: Progress | None = None,
) -> dict[str, list[Analysis]]:
    """Returns the analyses of each different word, best first. There may be none.

    The lemma is the form in the model's root column. The first call with a model fills the holes
    of the rows that it learned from, and later calls reuse that.

    Args:
        nbest: The most analyses for a word. By default, all that are not negligible.
        lemmas: Lemmas to expect, with counts or without, besides the model's `words`.
        together: Whether a lemma is likelier for accounting for several of the unknown words.
            Otherwise a word's analyses do not depend on the other words.
    """
    if isinstance(words, str) or isinstance(lemmas, str):
        raise InputError("give the words and lemmas as lists, not as one string")
    if nbest is not None:
        require_count("nbest", nbest)
    if model not in _ANALYZERS or _ANALYZERS[model].fitted is not model.fitted:
        _ANALYZERS[model] = _Analyzer(model, progress)
    analyzer, distinct = _ANALYZERS[model], list(dict.fromkeys(words))
    listed = analyzer.lemma_prior(Counter(lemmas))
    found = analyzer.analyze(distinct, listed, nbest, together, progress)
    return dict(zip(distinct, found, strict=True))


def analysis_lines(analyses: Mapping[str, Sequence[Analysis]]) -> Iterator[tuple[str, ...]]:
    """A header comes first. A word with no analysis gets a line too."""
    yield "form", "lemma", "column", "probability"
    for word, ranked in analyses.items():
        for lemma, column, probability in ranked or [Analysis("", "", 0)]:
            yield word, lemma, column, f"{probability:.6g}"


class _Analyzer:
    """The paradigms that a model learned from, as it completes them."""

    def __init__(self, model: TableModel, progress: Progress | None) -> None:
        self.fitted, self._threads = model.fitted, model.threads
        self._columns = columns = self.fitted.columns
        self._root = columns.root_name
        self._parts = [
            part_of_speech(tags) if columns.paradigmatic else "" for tags in columns.tags
        ]
        # A UniMorph lemma is no cell, since its form is listed under the cell's own tags.
        not_cells = {*columns.hidden, columns.numbers.get(LEMMA) if columns.paradigmatic else None}
        self._cells = [cell for cell in range(len(columns.names)) if cell not in not_cells]
        self._paradigms: list[Paradigm] = []
        self._unfinished: list[Text] = []
        """The lemmas whose holes there was no time to fill."""
        self._known: dict[Text, dict[tuple[Text, int], float]] = defaultdict(dict)
        """For each form, its lemmas and cells, each with the probability that it is right."""
        self._complete(model, progress)
        self._has_capitals = any(map(_starts_with_capital, self._known))

    def _complete(self, model: TableModel, progress: Progress | None) -> None:
        columns = self._columns
        words: dict[tuple[int, tuple[str, ...]], dict[int, dict[Text, float]]] = defaultdict(dict)
        for row in self.fitted.data.rows:
            cells = words[row.item, tuple(row.categories)]
            for cell, form in zip(row.columns, row.forms, strict=True):
                if cell not in columns.hidden:
                    cells.setdefault(cell, {})[form] = 1.0
        asked, filled, budget = [], [], _MAX_FILLED_HOLES
        for (_, categories), cells in sorted(words.items(), key=lambda word: -len(word[1])):
            holes = self._holes(cells.keys())
            if len(holes) > budget:
                self._unfinished += cells.get(columns.root, ())
            elif holes:
                budget -= len(holes)
                asked.append(self._row(cells, holes, categories))
                filled.append(cells)
        if asked:
            # `predict` reads only the rows, once the table has shown that its columns are known.
            shown = [name for n, name in enumerate(columns.names) if n not in columns.hidden]
            header = Table.from_records([dict.fromkeys(shown, "?")], layout="wide", forms=shown)
            found = model.predict(replace(header, rows=asked), _FORMS_FOR_HOLE, progress=progress)
            for (index, column), guesses in found.items():
                forms = {columns.encode(column, form): p for form, p in guesses if form and p}
                if columns.numbers[column] not in columns.hidden:
                    filled[index][columns.numbers[column]] = forms
        for cells in words.values():
            self._add(cells)

    def _holes(self, filled: Iterable[int]) -> list[int]:
        """The cells that a row lacks: in a UniMorph table, of the least paradigm that holds it."""
        names, present = self._columns.names, {*filled}
        if not self._columns.paradigmatic:
            return [cell for cell in self._cells if cell not in present]
        own = {names[cell] for cell in present} - {self._root}
        part = max(self._parts[cell] for cell in present)
        usual = self.fitted.reading.get("paradigms", {}).get(part, ())
        paradigm = next((each for each in usual if own.issubset(each)), ()) if own else ()
        return [self._columns.numbers[name] for name in paradigm if name not in own]

    def _row(
        self, cells: Mapping[int, Iterable[Text]], holes: Sequence[int], categories: Iterable[str]
    ) -> Row:
        names, spell = self._columns.names, self._columns.spell
        forms = {
            names[cell]: tuple(spell(names[cell], text, ()) for text in texts)
            for cell, texts in cells.items()
        }
        values = dict(category.partition("=")[::2] for category in categories)
        return Row(forms, tuple(names[cell] for cell in holes), "", 0, values)

    def _add(self, cells: Mapping[int, Mapping[Text, float]]) -> None:
        root = self._columns.root
        if not (lemmas := cells.get(root)):
            return
        lemma, lemma_probability = next(iter(lemmas.items()))
        paradigm = Paradigm(lemma, [], [])
        for cell in sorted(cells.keys() & self._cells):
            for rank, (form, probability) in enumerate(cells[cell].items()):
                analyses, right = self._known[form], min(probability, lemma_probability)
                analyses[lemma, cell] = max(right, analyses.get((lemma, cell), 0))
                if rank == 0 or probability == 1:
                    paradigm.cells.append(cell)
                    paradigm.forms.append(form)
        if paradigm.cells:
            self._paradigms.append(paradigm)

    @cached_property
    def _guesser(self) -> Guesser:
        numbers = {part: number for number, part in enumerate(dict.fromkeys(self._parts))}
        return Guesser(self._paradigms, [numbers[part] for part in self._parts], self._threads)

    def lemma_prior(self, given: Mapping[str, float]) -> dict[Text, float]:
        """A distribution over the lemmas that are expected, but whose forms are not all known."""
        counts: dict[Text, float] = defaultdict(float, dict.fromkeys(self._unfinished, 1.0))
        for words in (self.fitted.words.get(self._root, {}), given):
            for word, count in words.items():
                counts[self._columns.encode(self._root, word)] += count
        total = sum(counts.values())
        return {lemma: count / total for lemma, count in counts.items() if count > 0}

    def analyze(
        self,
        words: Sequence[str],
        listed: Mapping[Text, float],
        nbest: int | None,
        together: bool,
        progress: Progress | None,
    ) -> list[list[Analysis]]:
        texts = [*map(self._encode, words)]
        known = [self._known.get(text, {}) for text in texts]
        # A form that the model only guessed leaves some probability for other words.
        rests = [1 - max(analyses.values(), default=0) for analyses in known]
        unknown = {
            text: None
            for text, rest in zip(texts, rests, strict=True)
            if rest and 0 < len(text) <= _MAX_SYMBOLS
        }
        least, guesses = 0 if nbest else _NEGLIGIBLE, {}
        if unknown and self._paradigms:
            found = self._guesser.guess(list(unknown), listed, together, progress)
            guesses = dict(zip(unknown, found.best(nbest or PROPOSALS, least), strict=True))

        names, results = self._columns.names, []
        for word, text, analyses, rest in zip(words, texts, known, rests, strict=True):
            scale = (1 - rest) / (sum(analyses.values()) or 1)
            merged = {analysis: scale * weight for analysis, weight in analyses.items()}
            for lemma, cell, probability in guesses.get(text, ()):
                merged[lemma, cell] = merged.get((lemma, cell), 0) + rest * probability
            ranked = sorted(merged.items(), key=lambda item: -item[1])[:nbest]
            lemmas = {lemma for (lemma, _), _ in ranked}
            spelled = {lemma: self._columns.spell(self._root, lemma, [word]) for lemma in lemmas}
            results.append(
                [
                    Analysis(spelled[lemma], names[cell], probability)
                    for (lemma, cell), probability in ranked
                    if probability >= max(least * ranked[0][1], _IMPOSSIBLE)
                ]
            )
        return results

    def _encode(self, word: str) -> Text:
        """Drops a capital that may only start a sentence: one that the known forms never have."""
        column = self._columns.names[self._cells[-1]]
        text = self._columns.encode(column, word.strip())
        if text in self._known or not _starts_with_capital(text):
            return text
        small = self._columns.encode(column, word.strip().lower())
        return small if small in self._known or not self._has_capitals else text


_ANALYZERS: WeakKeyDictionary[TableModel, _Analyzer] = WeakKeyDictionary()


def _starts_with_capital(text: Text) -> bool:
    return isinstance(text, str) and text[:1].isupper()
