"""What a table's regularities are, in a form that could go into a grammar."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from stringbp.completion.categories import symbol_change
from stringbp.completion.items import Columns
from stringbp.completion.model import TableModel
from stringbp.completion.progress import Progress
from stringbp.errors import InputError
from stringbp.queries.alignment import align_forms
from stringbp.queries.completed import Word, completed_words, predict_holes, root_column, tables_for
from stringbp.queries.correspondences import Pair, find_correspondences
from stringbp.queries.inflection_classes import find_classes
from stringbp.queries.predictability import (
    conditional_entropies,
    principal_parts,
)
from stringbp.queries.regularities import Inflection, SoundLaws
from stringbp.queries.rules_text import describe_inflection, describe_sounds
from stringbp.tables.coercion import TableLike
from stringbp.tables.names import part_of_speech
from stringbp.tables.options import RULE_KINDS
from stringbp.tables.side_files import Predictions
from stringbp.tables.table import Table

_WORDS_TO_TELL_KIND = 500
_MAX_COMPARED_COLUMNS = 300


@dataclass(frozen=True)
class Rules:
    """One of the two lists is empty. `str` gives them as text."""

    paradigms: list[Inflection]
    sounds: list[SoundLaws]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        sections = [*map(describe_inflection, self.paradigms), *map(describe_sounds, self.sounds)]
        return "\n\n\n".join(sections) or "No row has two forms to compare."


def rules(
    table: TableLike,
    model: TableModel | None = None,
    *,
    kind: str = "auto",
    train: Sequence[TableLike] = (),
    predictions: Predictions | None = None,
    progress: Progress | None = None,
) -> Rules:
    """Finds a table's inflection classes, or else its sound correspondences.

    Args:
        model: It fills the holes of paradigms, after learning from the table and from `train` if it
            is unfitted. Sound laws come from the given forms, which a fitted model helps to align.
        kind: "paradigms", "sounds", or "auto" to tell from the table.
        predictions: What `model.predict` gave for the table, to save predicting again.
    """
    if kind not in RULE_KINDS:
        raise InputError(f"kind must be one of {', '.join(RULE_KINDS)}, not {kind!r}")
    model = model or TableModel()
    table, *more = tables_for(model, table, *train)
    columns = Columns.of([table], None, ())
    if kind == "sounds" or (kind == "auto" and not _holds_paradigms(table, columns)):
        return Rules([], list(_sound_laws(table, model)))
    if predictions is None:
        predictions = predict_holes(table, model, more, progress)
    part_of = {column: part_of_speech(table.features(column)) for column in table.columns}
    by_part = defaultdict(list)
    for word in completed_words(table, columns, predictions):
        if len(word.forms) > 1:
            by_part[max(map(part_of.__getitem__, word.forms))].append(word)
    return Rules([_inflection(table, *each, model.threads) for each in by_part.items()], [])


def _holds_paradigms(table: Table, columns: Columns) -> bool:
    """Whether the headers are tags, or else many forms differ from their row's first by affixes.

    A recurring change is taken for an affix if it adds or removes several symbols, or if it is
    common in a column that differs in most rows. A sound law seldom does either: it changes one
    sound, and only in the words that have it.
    """
    if table.is_word_list:
        return False
    if table.root or any(
        ";" in name and part_of_speech(table.features(name)) for name in table.columns
    ):
        return True
    words = [word for word in completed_words(table, columns, {}) if len(word.given) > 1]
    pairs = defaultdict(list)
    for word in words[:: 1 + len(words) // _WORDS_TO_TELL_KIND]:
        (first, base), *others = word.given.items()
        for column, form in others:
            pairs[first, column].append((base, form))
    affixal = differing = 0
    for forms in pairs.values():
        changes = Counter(
            (symbol_change(base, form), len(form) - len(base))
            for base, form in forms
            if base != form
        )
        differing += changes.total()
        least = len(forms) / 4 if 2 * changes.total() > len(forms) else len(forms)
        for (_, growth), count in changes.items():
            if count >= min(2, len(forms)) and (abs(growth) > 1 or count > least):
                affixal += count
    return 4 * affixal > differing


def _inflection(table: Table, part: str, words: Sequence[Word], threads: int) -> Inflection:
    counts = Counter(column for word in words for column in word.forms)
    fullest = dict(counts.most_common(_MAX_COMPARED_COLUMNS))
    columns = [column for column in table.columns if column in fullest]
    classes, exceptions = find_classes(words)
    entropy = conditional_entropies(words, columns, threads)
    return Inflection(
        part, len(words), classes, exceptions, entropy, principal_parts(classes, columns)
    )


def _sound_laws(table: Table, model: TableModel) -> Iterator[SoundLaws]:
    """From the model's root to each other column."""
    source = root_column(table, model)
    alignments = align_forms(table, None if model.must_learn() else model, model.threads)
    pairs = defaultdict(list)
    for row, aligned in zip(table.rows, alignments, strict=True):
        symbols = {form.column: form.symbols for form in reversed(aligned)}  # The first variants.
        for target in symbols.keys() - {source} if source in symbols else ():
            forms = row.forms[source][0], row.forms[target][0]
            pairs[target].append(Pair(forms, symbols[source], symbols[target]))
    for target in filter(pairs.__contains__, table.columns):
        yield SoundLaws(source, target, len(pairs[target]), find_correspondences(pairs[target]))
