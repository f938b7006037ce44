"""Completing a text file of any size in bounded memory."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing
from itertools import chain, islice, tee
from operator import itemgetter
from os import PathLike
from typing import Annotated, Any, BinaryIO, Self

from stringbp.cluster import Client
from stringbp.completion.evidence import Answers
from stringbp.completion.model import TableModel
from stringbp.completion.predicting import Predictor
from stringbp.completion.progress import Progress
from stringbp.completion.shortfalls import Shortfalls
from stringbp.storage import StrPath, atomic_write, check_outputs
from stringbp.tables import limits
from stringbp.tables.counts import Counts, Unfilled
from stringbp.tables.options import DEFAULT_NBEST, Options
from stringbp.tables.parts import Parts
from stringbp.tables.row import Row
from stringbp.tables.side_files import candidate_lines, write_candidate_lines
from stringbp.tables.spool import Spool
from stringbp.tables.summaries import count_holes
from stringbp.tables.table import Cell

_Asked = tuple[int, int, int, Row]
"""A row with holes, after its line, the number of its part and its place there."""
_ROW = itemgetter(3)


class TableStream:
    """A text table that waits in temporary files, so that it need not fit in memory.

    It takes the arguments of `Table.read`, and reads and checks the whole file at once. Use it in a
    `with` statement, which removes the temporary files.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        encoding: str = "utf-8",
        add_missing: bool = False,
        like: Mapping[str, Any] | None = None,
        **options: Annotated[Any, Options],
    ) -> None:
        self._shortfalls: Shortfalls | None = None
        with ExitStack() as files:
            self._parts = Parts(files, path, Options(**options), encoding, add_missing, like or {})
            self._outline = self._parts.outline
            self.name, self.root = self._outline.name, self._outline.root
            self._counts = self._survey()
            self._files = files.pop_all()

    def _survey(self) -> Counts:
        alphabet: set[str] = set()
        counts = Counts()
        for part in self._parts:
            limits.check_forms(self.name, part.rows, part.segmented, alphabet)
            counts = counts.joined(part.counts())
        return counts

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    @property
    def hole_count(self) -> int:
        return self._counts.holes

    def summary(self) -> str:
        """Says in a line what was read."""
        return self._outline.summary(self._counts)

    def warnings(self) -> list[str]:
        """Returns what may have been read otherwise than the user meant."""
        return self._outline.warnings(self._counts)

    def model_warnings(self) -> list[str]:
        """After `complete`, returns what `TableModel.warnings` would."""
        return [*self._shortfalls.warnings()] if self._shortfalls else []

    def complete(
        self,
        model: TableModel,
        output: StrPath | BinaryIO,
        *,
        candidates: StrPath | None = None,
        nbest: int = DEFAULT_NBEST,
        decode: str = "best",
        inference: str = "bp",
        progress: Progress | None = None,
    ) -> Unfilled:
        """Writes what `model.complete(table).write(output)` would, and returns the holes left.

        `output` may also be an open binary file. `candidates` names a file for each hole's `nbest`
        forms. Nothing is written until all answers are found.
        """
        name = output if isinstance(output, str | PathLike) else ""
        output_file = self._parts.output(name, candidates)
        check_outputs(filter(None, [name, candidates]))

        unfilled = Unfilled(0, [])
        with closing(Spool[tuple[Cell, str]]()) as best, closing(Spool[bytes]()) as listed:
            if self.hole_count:
                fitted, count = model.fitted.including(self._outline), nbest if candidates else 1
                predictor = Predictor(fitted, count, decode, inference, model.threads, model.seed)
                self._shortfalls, done = Shortfalls(fitted), 0
                for asked, answers in self._answered(predictor, model.client):
                    rows = [*map(_ROW, asked)]
                    self._shortfalls.add_all(rows, answers)
                    unfilled = unfilled.joined(self._keep_best(asked, answers, best))
                    if candidates:
                        pairs = zip(rows, answers, strict=True)
                        listed.extend(0, [candidate_lines(self._outline, pairs)])
                    if progress:
                        progress("filling", done := done + count_holes(rows), self.hole_count)
            forms = (dict(best[part]) for part in range(self._parts.count))
            content = self._parts.filled(forms, output_file)
            if isinstance(output, str | PathLike):
                with atomic_write(output) as out:
                    out.writelines(content)
            else:
                output.writelines(content)
                output.flush()
            if candidates:
                write_candidate_lines(candidates, listed)
        return unfilled

    def _answered(
        self, predictor: Predictor, client: Client | None
    ) -> Iterator[tuple[list[_Asked], list[Answers]]]:
        """Yields the rows with holes and their answers, in batches, in the order of the file."""
        parts = (
            [
                (row.line, number, index, row)
                for index, row in enumerate(part.rows)
                if row.holes or row.unknown_categories
            ]
            for number, part in enumerate(self._parts)
        )
        with closing(self._parts.in_file_order(parts)) as blocks:
            ahead, behind = tee(chain.from_iterable(blocks))
            for answers in predictor.answer(map(_ROW, ahead), client):
                yield [*islice(behind, len(answers))], answers

    def _keep_best(
        self, asked: list[_Asked], answers: list[Answers], best: Spool[tuple[Cell, str]]
    ) -> Unfilled:
        """Puts each hole's first candidate under its part's number, and returns the holes left."""
        parts, forms, left, marks = [], [], [], {"", *self._parts.hole_marks}
        for (line, part, index, row), found in zip(asked, answers, strict=True):
            for column in row.holes + row.unknown_categories:
                form = candidates[0][0] if (candidates := found.get(column)) else ""
                parts.append(part)
                forms.append(((index, column), form))
                if form.strip() in marks:
                    left.append((line, column))
        best.deal(parts, forms)
        return Unfilled(len(left), left[: Unfilled.LISTED])
