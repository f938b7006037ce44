"""Explains one cell's candidates by the messages that inference sent to it.

A belief is a product of messages, so the odds of one form against another are a product of one
ratio from each factor. A message from another hole is followed back to the votes on that hole.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import cast

import numpy as np

from stringbp.automata import Text
from stringbp.automata.acceptor import require_count
from stringbp.completion.decoding import rank_answers
from stringbp.completion.evidence import Evidence
from stringbp.completion.items import Item
from stringbp.completion.model import TableModel
from stringbp.completion.progress import Progress
from stringbp.completion.solutions import Solution, Solutions
from stringbp.errors import InputError
from stringbp.factors.string_priors import StringPrior
from stringbp.queries.alignment import AlignedForm, align_forms
from stringbp.queries.incoming_messages import IncomingMessages, unfloored_probabilities
from stringbp.queries.nearest_neighbours import Changes, already_learned
from stringbp.queries.reasons import Candidate, Explanation, Morph, Pivot, Precedent, Vote
from stringbp.queries.tag_evidence import tag_evidence
from stringbp.tables.names import listed, nfc
from stringbp.tables.options import DEFAULT_NBEST
from stringbp.tables.row import Row
from stringbp.tables.side_files import row_label
from stringbp.tables.table import Cell, Table

_BRANCHING_HOLES, _MAX_HOLES = 2, 20
"""Past the first few holes on a path, only the strongest is followed, up to a filled cell."""
_MAX_CELLS = 12
"""How many of the cells that voted are aligned, and tried as pivots."""


def explain(
    table: Table,
    row: int | str,
    column: str,
    model: TableModel | None = None,
    *,
    train: Sequence[Table] = (),
    nbest: int = DEFAULT_NBEST,
    forms: Sequence[str] = (),
    progress: Progress | None = None,
) -> Explanation:
    """Gives a cell's candidates, as `TableModel.predict` does, with the reasons for each.

    A filled cell is made a hole first.

    Args:
        row: The row's index; or its id or one of its forms; or a text such as "line 7".
        model: A fitted one is used as it is. Otherwise a copy learns from `train` and the table,
            but for this cell.
        forms: More forms to weigh, such as the one that you expected.
    """
    require_count("nbest", nbest)
    model = model or TableModel()
    table = model.with_hidden_columns(table, *train)
    index, column = find_cell(table, row, column)
    whole = table.rows[index]
    given = whole.forms.get(column, ())
    rows = [*table.rows]
    if given:
        rest = {name: each for name, each in whole.forms.items() if name != column}
        rows[index] = replace(whole, forms=rest, holes=(*whole.holes, column))
    if is_new := model.must_learn(train):
        model = copy(model).fit(replace(table, rows=rows), *train, progress=progress)

    solved = _SolvedHole(model, table, rows[index], column)
    candidates = solved.candidates(nbest, [*given, *([forms] if isinstance(forms, str) else forms)])
    strongest = sorted((v for c in candidates for v in c.votes), key=lambda v: -abs(v.log_ratio))
    sources = [*dict.fromkeys(name for vote in strongest for name in vote.cells())][:_MAX_CELLS]
    alignment: list[AlignedForm] = []
    if candidates:
        evidence = {**solved.row.forms, **whole.forms}
        shown = {name: evidence[name] for name in sources}
        shown[column] = tuple(candidate.form for candidate in candidates)
        with suppress(InputError):  # Too long to align.
            (alignment,) = align_forms(replace(table, rows=[replace(whole, forms=shown)]), model)
    return Explanation(
        row_label(table, whole),
        column,
        table.line((index, column)),
        given,
        bool(given) and not is_new and solved.was_learned(whole),
        candidates,
        [*solved.pivots(sources)],
        alignment,
        solved.morphs(candidates[0]) if candidates else [],
    )


def find_cell(table: Table, row: int | str, column: str) -> Cell:
    """The hole or filled cell that a user means."""
    column, indices = table.column(column), range(len(table.rows))
    if isinstance(row, str):
        name = nfc(row.strip())
        found = [i for i in indices if row_label(table, table.rows[i]) == name]
        if not found and (number := row.removeprefix("line").strip()).isdecimal():
            found = [
                i for i in indices if int(number) in (table.rows[i].line, table.line((i, column)))
            ]
        if not found:
            found = [i for i in indices if name in map(nfc, chain(*table.rows[i].forms.values()))]
    else:
        found = [row] if row in indices else []
    if not found:
        raise InputError(
            f"{table.name}: has no row {row!r}; give its id, one of its forms, or its line, "
            "as in 'line 7'"
        )
    usable = [i for i in found if column in (*table.rows[i].forms, *table.rows[i].holes)]
    if not usable:
        raise InputError(
            f"{table.name}, line {table.rows[found[0]].line}: has neither a form nor a hole in "
            f"{column!r}; see --holes and --add-missing"
        )
    if len(usable) > 1:
        lines = listed(f"'line {table.rows[i].line}'" for i in usable)
        raise InputError(f"{table.name}: several rows are {row!r}; choose from {lines}")
    return usable[0], column


class _SolvedHole:
    """One hole of one row, solved."""

    def __init__(self, model: TableModel, table: Table, row: Row, column: str) -> None:
        self._fitted = fitted = model.fitted.including(table)
        self._evidence = Evidence(row, fitted, withheld=column)
        row = self._evidence.row
        self._columns, self.row = fitted.columns, row
        self._solver = fitted.solver(model.threads)
        self._column = fitted.columns.numbers[column]
        (self._item,) = fitted.columns.items([row])
        self._changes = cache(partial(Changes, fitted.data.rows))
        self._solution, self._answers = self._solve(self._item)

    def _solve(
        self, item: Item, without: str | None = None
    ) -> tuple[Solution | None, list[tuple[Text, float]]]:
        """The hole's solution and answers. Their probabilities depend on the row's other holes."""
        evidence, names = self._evidence, self._columns.names
        solutions = [s for _, batch in self._solver.solve([item], with_beliefs=True) for s in batch]
        count = max((len(each.candidates) for each in solutions), default=0)
        ranked = rank_answers(
            Solutions.of(solutions),
            self._fitted.factor_weights,
            self._columns.kind,
            "best",
            count,
            lambda _, column: evidence.test_for(names[column]),
        )
        found = {c: (s, each) for s, (_, c, each) in zip(solutions, ranked, strict=True) if each}
        if self._column not in found:
            return None, []
        spelled = {
            names[c]: [(self._spell(c, t), evidence.trust(names[c], without) * p) for t, p in each]
            for c, (_, each) in found.items()
        }
        solution, own = found[self._column]
        pairs = zip(own, evidence.discounted(spelled)[names[self._column]], strict=True)
        return solution, [(text, probability) for (text, _), (_, probability) in pairs]

    def _spell(self, column: int, text: Text) -> str:
        return self._evidence.spell(self._columns.names[column], text)

    def was_learned(self, row: Row) -> bool:
        rows = [each for each in self._fitted.data.rows if self._column in each.columns]
        return bool(already_learned(self._columns.items([row]), rows))

    def candidates(self, nbest: int, more: Sequence[str]) -> list[Candidate]:
        if (solution := self._solution) is None:
            return []
        assert solution.beliefs is not None
        column, answers = self._column, self._answers
        places = {text: (rank, probability) for rank, (text, probability) in enumerate(answers, 1)}
        asked = [self._columns.encode(self._columns.names[column], form) for form in more]
        messages_in = IncomingMessages(solution.beliefs, column, asked)
        probabilities = unfloored_probabilities(messages_in, solution, self._fitted.factor_weights)
        candidates = []
        for text in dict.fromkeys([*places, *asked]):
            rank, probability = places.get(text, (None, 0.0))
            if text in asked or (rank and rank <= nbest):
                rival = next((other for other in (*places, *asked) if other != text), None)
                alone = probabilities[:, messages_in.texts.index(text)].tolist()
                votes = self._votes(messages_in, text, rival, (column,), alone)
                other = None if rival is None else self._spell(column, rival)
                candidates.append(
                    Candidate(self._spell(column, text), rank, probability, other, votes)
                )
        return candidates

    def _votes(
        self,
        messages_in: IncomingMessages,
        text: Text,
        rival: Text | None,
        path: tuple[int, ...],
        probabilities: Sequence[float] = (),
    ) -> list[Vote]:
        """The votes on the last hole of `path`. All the factors to one neighbour cast one vote."""
        place, other = (
            messages_in.texts.index(t) for t in (text, text if rival is None else rival)
        )
        own, others = messages_in.votes[:, place], messages_in.votes[:, other]
        ratios = np.subtract(own, others, out=np.zeros(len(own)), where=own != others)
        votes, factors = [], defaultdict(list)
        for number, edge in enumerate(messages_in.edges):
            joined = messages_in.variables(edge)
            if name := self._fitted.added.name_of(edge.factor, joined):
                cells = [self._columns.names[c] for c in joined if c in self._item.forms]
                bans = bool(own[number] == -np.inf)
                votes.append(Vote("factor", name, float(ratios[number]), bans=bans, reads=cells))
            elif (neighbour := messages_in.neighbour(edge)) is None:
                prior = cast(StringPrior, edge.factor).name
                votes.append(Vote("opinion", prior, float(ratios[number])))
            elif neighbour not in path:
                factors[neighbour].append(number)
        holes = sorted(
            factors.keys() - self._item.forms, key=lambda h: abs(ratios[factors[h]].sum())
        )
        followed = holes
        if len(path) > _BRANCHING_HOLES:
            followed = holes[-1:] if len(holes) == len(factors) else []
        for neighbour, numbers in factors.items():
            edge = messages_in.edges[max(numbers, key=lambda number: abs(ratios[number]))]
            source = messages_in.main_source(edge, text)
            forward = [
                probabilities[n]
                for n in numbers
                if probabilities and messages_in.edges[n].position == 1
            ]
            vote = Vote(
                "cell" if neighbour in self._item.forms else "hole",
                self._columns.names[neighbour],
                float(ratios[numbers].sum()),
                None if source is None else self._spell(neighbour, source),
                chance=float(np.mean(forward)) if forward else None,
            )
            if source is not None and neighbour in followed:
                counter = None if rival is None else messages_in.main_source(edge, rival)
                vote = self._follow(vote, source, counter, (*path, neighbour))
            elif source is not None and len(path) == 1:
                vote = replace(vote, precedent=self._precedent(neighbour, source, text))
            votes.append(vote)
        return sorted(votes, key=lambda vote: -vote.log_ratio)

    def _follow(self, vote: Vote, guess: Text, rival: Text | None, path: tuple[int, ...]) -> Vote:
        """Adds why the last hole of `path` is `guess`, and not `rival` or else its next best."""
        assert self._solution
        beliefs, hole = self._solution.beliefs, path[-1]
        if beliefs is None or hole not in beliefs or len(path) > _MAX_HOLES:
            return vote
        messages_in = IncomingMessages(beliefs, hole)
        if rival in (None, guess):
            ranked = (messages_in.texts[place] for place in np.argsort(-messages_in.log_beliefs()))
            rival = next((other for other in ranked if other != guess), None)
        spelled = None if rival is None else self._spell(hole, rival)
        return replace(vote, rival=spelled, behind=self._votes(messages_in, guess, rival, path))

    def _precedent(self, source: int, before: Text, after: Text) -> Precedent | None:
        changes = self._changes(source, self._column)
        if not (pairs := changes.like(before, after)):
            return None
        before, after = pairs[0]
        forms = self._spell(source, before), self._spell(self._column, after)
        return Precedent(*forms, len(pairs), changes.count)

    def morphs(self, best: Candidate) -> list[Morph]:
        decoder, columns = self._fitted.decoder, self._columns
        cells = [vote for vote in best.votes if vote.kind == "cell" and vote.form]
        if not (decoder and cells and columns.tags[self._column]) or any(
            v.precedent for v in cells
        ):
            return []
        vote = next((vote for vote in cells if vote.name == columns.root_name), cells[0])
        source = self._item.forms[columns.numbers[vote.name]][0]
        form = columns.encode(columns.names[self._column], best.form)

        def describe(column: int, text: Text) -> str:
            return f"{columns.spell(columns.names[column], text, ())} ({columns.names[column]})"

        found = tag_evidence(source, form, self._column, decoder.columns, self._fitted.data.rows)
        return [
            Morph(
                tag,
                forms,
                None if part is None else self._spell(self._column, part),
                share,
                elsewhere,
                example and describe(*example),
            )
            for tag, forms, part, share, elsewhere, example in found
        ]

    def pivots(self, names: Sequence[str]) -> Iterator[Pivot]:
        """Solves the row again without each of these cells."""
        item, best = self._item, self._solution and self._answers[0][0]
        for name in names:
            gone = self._columns.numbers[name]
            forms = {column: each for column, each in item.forms.items() if column != gone}
            holes = tuple(sorted({*item.holes, gone}))
            _, answers = self._solve(item._replace(forms=forms, holes=holes), name)
            if not answers:
                yield Pivot(name, None, 0.0)
                continue
            text, probability = answers[0]
            if text != best:
                yield Pivot(name, self._spell(self._column, text), probability)
