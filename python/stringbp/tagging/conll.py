"""CoNLL column files, CoNLL-U and CoNLL-U Plus."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from stringbp import _core
from stringbp.errors import InputError
from stringbp.storage import StrPath, read_text
from stringbp.tagging.arrays import Offsets, np
from stringbp.tagging.sequences import Columns, Labelling, Labels, TokenError

_NOT_LABELS = ("id", "form")
_BLANK = "_"


class ConllFile:
    """A token a line, and a blank line after each sequence.

    In a column file the last column is the label, and the others are the input. In CoNLL-U and
    CoNLL-U Plus the input is the word form, and `label` names the label's field, or several with
    `+` between them.

    With `only_tabs`, spaces never separate columns, so words can hold them. By default that is so
    if the first token has a tab.
    """

    def __init__(
        self,
        path: StrPath,
        label: str | None = None,
        encoding: str = "utf-8",
        only_tabs: bool | None = None,
    ) -> None:
        self.path, self.label = path, label or "upos"
        self._text = read_text(path, encoding, remedy="name its encoding with --encoding")
        self._parse(only_tabs)

    def _parse(self, only_tabs: bool | None) -> None:
        try:
            self._file = _core.ConllFile(self._text, only_tabs)
        except InputError as error:
            raise InputError(f"{self.path}, {error}") from None
        self._offsets, self.has_tabs = self._file.offsets(), self._file.has_tabs
        self._fields = [name.lower() for name in self._file.fields]
        self.is_conllu = bool(self._fields)
        self._label_columns = [self._file.width - 1]
        if not self.is_conllu:
            return
        if "form" not in self._fields:
            raise InputError(f"{self.path}: global.columns names no FORM, so there are no words")
        names = self.label.lower().split("+")
        choices = [name for name in self._fields if name not in _NOT_LABELS]
        if unknown := [name for name in names if name not in choices]:
            raise InputError(
                f"{self.path}: {unknown[0]!r} is no label here; choose from {', '.join(choices)}"
            )
        self._label_columns = [self._fields.index(name) for name in names]

    def split_at_spaces_if_labelled(self, labels: Collection[str]) -> None:
        """Splits a lone column at spaces if all its cells have one, and most end in a label."""
        if self._file.width != 1 or not len(self):
            return
        column = self._file.read([0])
        parts = [text.split(" ") for text in column.texts()]
        is_labelled = _core.take([own[-1] in labels for own in parts], column.ids())
        if min(map(len, parts)) > 1 and sum(is_labelled) > len(is_labelled) / 2:
            self._parse(only_tabs=False)

    @property
    def offsets(self) -> Offsets:
        """Sequence i has the tokens from `offsets[i]` up to `offsets[i + 1]`."""
        return np.asarray(self._offsets)

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def tokens(self, width: int | None = None) -> Columns:
        """The input. `width` is how many columns that is, by default all but the last."""
        if not len(self):
            return Columns([], self._offsets)
        if self.is_conllu:
            if width not in (None, 1):
                raise InputError(
                    f"{self.path}: CoNLL-U gives only words, but the tagger reads {width} columns"
                )
            return Columns([self._file.read([self._fields.index("form")])], self._offsets)
        found = self._file.width
        if width is None and found < 2:
            raise self._error(
                0,
                "has one column, but training needs a word, a tab or a space, and a label",
            )
        if width is not None and found not in (width, width + 1):
            raise self._error(
                0,
                f"the number of columns is {found}, but must be {width}, or one more for labels",
            )
        return Columns([self._file.read([i]) for i in range(width or found - 1)], self._offsets)

    def has_labels(self, width: int) -> bool:
        """Whether there are labels besides `width` columns of input."""
        if self.is_conllu:
            return any(self._file.read([i]).texts() != [_BLANK] for i in self._label_columns)
        return self._file.width > width

    def labels(self) -> Labelling:
        if not len(self):
            raise InputError(f"{self.path}: holds no tokens")
        if self.is_conllu and not self.has_labels(1):
            raise InputError(
                f"{self.path}: no word has a {self.label}; name another field with --label"
            )
        column = self._file.read(self._label_columns)
        return Labelling(column.texts(), column.ids(), self._offsets)

    def with_labels(self, labels: Labels) -> str:
        """The file's text with one more column; or, for CoNLL-U, with the label filled in."""
        labelling, file = Labelling.of(labels), self._file
        labelling.require_offsets(self._offsets)
        if not self.is_conllu:
            names = [name.replace("\t", "+") for name in labelling.names]
            return file.with_labels(names, labelling.raw_ids, file.width)
        count = len(self._label_columns)
        parts = [
            [*name.split("\t" if "\t" in name else "+", count - 1), *[_BLANK] * count]
            for name in labelling.names
        ]
        text = ""
        for place, column in enumerate(self._label_columns):
            file = _core.ConllFile(text, False) if place else file
            text = file.with_labels([part[place] for part in parts], labelling.raw_ids, column)
        return text

    @contextmanager
    def naming_lines(self) -> Iterator[None]:
        """Within this block, an error about one of the file's tokens gives its line."""
        try:
            yield
        except TokenError as error:
            raise self._error(error.token, error.cause) from None

    def _error(self, token: int, cause: str) -> InputError:
        return InputError(f"{self.path}, line {self._file.line_number(token)}: {cause}")
