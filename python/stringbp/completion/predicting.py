"""The answers for any number of rows, found a few at a time, here or on a cluster."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain

from stringbp.automata import Text
from stringbp.automata.acceptor import require_count
from stringbp.cluster import Client, map_on
from stringbp.completion.decoding import rank_answers
from stringbp.completion.evidence import Answers, Evidence
from stringbp.completion.fitted import Fitted
from stringbp.completion.solver import HOLES_IN_BATCH, Solver
from stringbp.errors import InputError
from stringbp.tables.batches import in_groups
from stringbp.tables.options import DECODINGS, INFERENCES
from stringbp.tables.row import Row

_CELLS_AT_ONCE = 50_000


@dataclass(frozen=True)
class Predictor:
    """`TableModel.predict` describes the options. `fitted` must include the rows' columns."""

    fitted: Fitted
    nbest: int
    decode: str
    inference: str
    threads: int
    seed: int

    def __post_init__(self) -> None:
        require_count("nbest", self.nbest)
        for name, choices in (("decode", DECODINGS), ("inference", INFERENCES)):
            if (value := getattr(self, name)) not in choices:
                raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
        if self.inference == "anneal" and self.decode != "best":
            raise InputError(
                f"annealing finds one assignment, so it cannot decode for {self.decode}"
            )

    def answer(self, rows: Iterable[Row], client: Client | None) -> Iterator[list[Answers]]:
        """Yields the answers for rows with holes, in order, a batch at a time.

        Wherever the work is done, the solver makes the same batches, so it rounds the same way.
        """
        batches = in_groups(rows, lambda row: len(row.holes), HOLES_IN_BATCH)
        if client is not None:
            yield from map_on(client, replace(self, threads=1), batches)
            return
        for group in in_groups(batches, _count_cells, _CELLS_AT_ONCE):
            yield from self._solve([*chain.from_iterable(group)])

    def __call__(self, rows: Sequence[Row]) -> list[Answers]:
        return [*chain.from_iterable(self._solve(rows))]

    @cached_property
    def _solver(self) -> Solver:
        return self.fitted.solver(self.threads, self.seed if self.inference == "anneal" else None)

    def _solve(self, rows: Sequence[Row]) -> Iterator[list[Answers]]:
        columns, factor_weights, start = self.fitted.columns, self.fitted.factor_weights, 0
        evidence = [Evidence(row, self.fitted) for row in rows]

        names, kind = columns.names, columns.kind

        def test_for(row: int, column: int) -> Callable[[Text], bool]:
            return evidence[row].test_for(names[column])

        for stop, parts in self._solver.solve_flat(columns.items(each.row for each in evidence)):
            answers = [each.settled(self.nbest) for each in evidence[start:stop]]
            ranked = rank_answers(parts, factor_weights, kind, self.decode, self.nbest, test_for)
            for row, column, candidates in ranked:
                if candidates:
                    answers[row - start][names[column]] = evidence[row].spell_all(
                        names[column], candidates
                    )
            yield [*map(Evidence.discounted, evidence[start:stop], answers)]
            start = stop


def _count_cells(rows: Sequence[Row]) -> int:
    return sum(len(row.forms) + len(row.holes) for row in rows)
