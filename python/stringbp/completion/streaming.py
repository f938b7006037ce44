"""Completing a text file of any size in bounded memory."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, closing
from itertools import tee
from os import PathLike
from typing import Any, BinaryIO, Self

from stringbp.completion.model import TableModel
from stringbp.completion.predicting import Answers, Predictor
from stringbp.completion.training import Progress
from stringbp.errors import InputError
from stringbp.storage import StrPath, atomic_write, check_outputs
from stringbp.tables import limits
from stringbp.tables.counts import Counts, Unfilled
from stringbp.tables.io.formats import is_workbook, text_format_for
from stringbp.tables.io.parts import Parts, in_sheets
from stringbp.tables.io.sheet import Line
from stringbp.tables.io.spool import Spool
from stringbp.tables.options import DEFAULT_NBEST, Options
from stringbp.tables.row import Row
from stringbp.tables.side_files import best_forms, candidate_lines, write_candidate_lines


class TableStream:
    """A text table that waits in temporary files, so that it need not fit in memory.

    It takes the arguments of `Table.read`, and reads and checks the whole file at once. Use it in a
    `with` statement, which removes the temporary files.
    """

    def __init__(
        self,
        path: StrPath,
        *,
        layout: str | None = None,
        encoding: str = "utf-8",
        holes: str | None = None,
        id: str | None = None,
        segmented: str | Collection[str] | None = None,
        add_missing: bool = False,
        like: Mapping[str, Any] | None = None,
    ) -> None:
        options = Options(layout, holes, id, segmented)
        with ExitStack() as files:
            self._parts = Parts(files, path, options, encoding, add_missing, like or {})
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
                (row.line, (number, index, row)) for index, row in enumerate(part.rows) if row.holes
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
        if is_workbook(name):
            raise InputError(f"{name}: a workbook cannot be streamed; write .csv or .tsv")
        check_outputs(filter(None, [name, candidates]))
        file = self._parts.file
        form = text_format_for(self.name, file.format, name)
        for _ in form.encode_all(in_sheets(self.name, file.records())):
            pass  # Fails now if the output's format cannot hold the table.

        with ExitStack() as files:
            answers, listed, edits = (files.enter_context(closing(Spool[Any]())) for _ in range(3))
            if self.hole_count:
                fitted, count = model.fitted.including(self._outline), nbest if candidates else 1
                predictor = Predictor(fitted, count, decode, inference, model.threads, model.seed)
                for batch in self._answered(predictor, model, progress):
                    answers.extend((part, (index, found)) for (part, index, _), found in batch)
                    if candidates:
                        rows = ((row, found) for (_, _, row), found in batch)
                        listed.extend([(0, candidate_lines(self._outline, rows))])
            unfilled = self._fill(answers, edits)
            content = form.encode_all(in_sheets(self.name, _edited(file.records(), iter(edits))))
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
            done += sum(len(row.holes) for (_, _, row), _ in batch)
            if progress:
                progress("filling", done, self.hole_count)

    def _fill(self, answers: Spool[tuple[int, Answers]], edits: Spool[Line]) -> Unfilled:
        """Puts each part's answers in its holes, and the resulting records in `edits`."""
        unfilled = Unfilled(0, [])
        for number, part in enumerate(self._parts):
            predictions = {
                (index, column): found[column]
                for index, found in answers[number]
                for column in found
            }
            completed = part.filled(best_forms(predictions))
            edits.extend((line[0], line) for line in completed.lines())
            unfilled = unfilled.joined(completed.unfilled())
        return unfilled


def _edited(lines: Iterator[Line], edits: Iterator[Line]) -> Iterator[Line]:
    """Replaces each line by the edits that have its number, if there are any."""
    edit = next(edits, None)
    for line in lines:
        if not (edit and edit[0] == line[0]):
            yield line
        while edit and edit[0] == line[0]:
            yield edit
            edit = next(edits, None)
