"""Completing a text file of any size in bounded memory."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing
from itertools import tee
from os import PathLike
from typing import Any, BinaryIO, Self

from stringbp.completion.evidence import Answers
from stringbp.completion.model import TableModel
from stringbp.completion.predicting import Predictor
from stringbp.completion.shortfalls import Shortfalls
from stringbp.completion.training import Progress
from stringbp.storage import StrPath, atomic_write, check_outputs
from stringbp.tables import limits
from stringbp.tables.counts import Counts, Unfilled
from stringbp.tables.options import DEFAULT_NBEST, Options
from stringbp.tables.parts import Parts
from stringbp.tables.row import Row
from stringbp.tables.side_files import best_forms, candidate_lines, write_candidate_lines
from stringbp.tables.spool import Spool
from stringbp.tables.table import Cell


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
        **options: Any,
    ) -> None:
        self._shortfalls: Shortfalls | None = None
        with ExitStack() as files:
            self._parts = Parts(files, path, Options(**options), encoding, add_missing, like or {})
            self._outline = self._parts.outline
            self.name, self.root = self._outline.name, self._outline.root
            # The rows with holes, in the order of the file, each after its part and place there.
            self._asked: Spool[tuple[int, int, Row]] = files.enter_context(closing(Spool()))
            self._counts = self._survey()
            self._files = files.pop_all()

    def _survey(self) -> Counts:
        alphabet: set[str] = set()
        counts = Counts()
        for number, part in enumerate(self._parts):
            limits.check_forms(self.name, part.rows, part.segmented, alphabet)
            counts = counts.joined(part.counts())
            self._asked.extend(
                (row.line, (number, index, row)) for index, row in enumerate(part.rows) if row.asked
            )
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

        with ExitStack() as files:
            answers, listed = (files.enter_context(closing(Spool[Any]())) for _ in range(2))
            if self.hole_count:
                fitted, count = model.fitted.including(self._outline), nbest if candidates else 1
                predictor = Predictor(fitted, count, decode, inference, model.threads, model.seed)
                self._shortfalls = Shortfalls(fitted)
                for batch in self._answered(predictor, model, progress):
                    for (_, _, row), found in batch:
                        self._shortfalls.add(row, found)
                    answers.extend((part, (index, found)) for (part, index, _), found in batch)
                    if candidates:
                        rows = ((row, found) for (_, _, row), found in batch)
                        listed.extend([(0, candidate_lines(self._outline, rows))])
            forms = (_best_in_part(answers[part]) for part in range(self._parts.count))
            content, unfilled = files.enter_context(self._parts.filled(forms, output_file))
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
        self, predictor: Predictor, model: TableModel, progress: Progress | None
    ) -> Iterator[list[tuple[tuple[int, int, Row], Answers]]]:
        ahead, behind = tee(self._asked)
        done = 0
        for answers in predictor.answer((row for _, _, row in ahead), model.client):
            batch = [(next(behind), found) for found in answers]
            yield batch
            done += sum(len(row.asked) for (_, _, row), _ in batch)
            if progress:
                progress("filling", done, self.hole_count)


def _best_in_part(rows: Iterable[tuple[int, Answers]]) -> dict[Cell, str]:
    return best_forms({(index, name): found[name] for index, found in rows for name in found})
