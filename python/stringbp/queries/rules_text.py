"""Rules as plain text."""

from collections.abc import Iterable, Iterator, Sequence

from stringbp.queries.inflection_classes import InflectionClass, Irregular
from stringbp.queries.regularities import Inflection, SoundLaws
from stringbp.queries.text_columns import in_columns
from stringbp.tables.names import listed

_CLASSES_ABREAST = 6
_MAX_EXCEPTIONS = 30
_MAX_MATRIX_COLUMNS = 16


def describe_inflection(found: Inflection) -> str:
    title = (
        f"{found.part_of_speech or 'Paradigms'}: words {found.words:,}, "
        f"classes {len(found.classes):,}, exceptions {len(found.exceptions):,}"
    )
    parts = [f"{part.column} ({part.identified:.0%})" for part in found.principal_parts]
    sections = [
        title,
        *map(_group, found.groups),
        "\n".join(_exceptions(found.exceptions)),
        _entropy(found),
        f"Principal parts, with the share of words settled so far: {', '.join(parts)}"
        * bool(parts),
    ]
    return "\n\n".join(filter(None, sections))


def describe_sounds(laws: SoundLaws) -> str:
    rules = in_columns(
        [str(each), f"{each.count:,} of {each.total:,}", _pairs(each.examples)]
        for each in laws.changes
    )
    unchanged = [f"  unchanged: {' '.join(laws.unchanged)}"] if laws.unchanged else []
    return "\n".join(
        [f"From {laws.source} to {laws.target}: rows {laws.rows:,}", *rules, *unchanged]
    )


def _group(classes: Sequence[InflectionClass]) -> str:
    number = classes[0].name.partition(".")[0]
    lines = [f"Class {number}: words {sum(each.size for each in classes):,}"]
    for start in range(0, len(classes), _CLASSES_ABREAST):
        shown = classes[start : start + _CLASSES_ABREAST]
        columns = dict.fromkeys(column for each in shown for column in each.affixes)
        rows = [
            *([["", *(f"{c.name} ({c.size:,})" for c in shown)]] if len(classes) > 1 else []),
            *([name, *(str(each.affixes.get(name, "")) for each in shown)] for name in columns),
            ["example", *(each.examples[0] for each in shown)],
        ]
        lines += [""] * bool(start) + in_columns(rows)
        lines += [
            f"  stem change in {each.name}: {change.change} in {listed(change.columns)}; "
            f"words {len(change.rows):,}: {_pairs(change.examples)}"
            for each in shown
            for change in each.stem_changes
        ]
    return "\n".join(lines)


def _exceptions(exceptions: Sequence[Irregular]) -> Iterator[str]:
    if exceptions:
        yield "Exceptions"
    for each in exceptions[:_MAX_EXCEPTIONS]:
        kind = f"class {each.nearest}" if each.nearest else "no class"
        yield f"  {each.row} ({kind}): {each}"
    if len(exceptions) > _MAX_EXCEPTIONS:
        yield f"  and {len(exceptions) - _MAX_EXCEPTIONS:,} more, which the JSON lists"


def _entropy(found: Inflection) -> str:
    """A matrix if it fits a screen, and each column's mean in any case."""
    columns = list(found.entropy)
    shown = columns if len(columns) <= _MAX_MATRIX_COLUMNS else []

    def bits(value: float | None) -> str:
        return "" if value is None else f"{value:.2f}"

    rows = [["", "", "mean", *(str(number) for number, _ in enumerate(shown, 1))]]
    rows += [
        [str(number), known, *map(bits, [found.mean_entropy(known), *map(others.get, shown)])]
        for number, (known, others) in enumerate(found.entropy.items(), 1)
    ]
    title = "Conditional entropy: the bits of doubt that each cell leaves about the others"
    return "\n".join([title, *in_columns(rows)])


def _pairs(examples: Iterable[tuple[str, str]]) -> str:
    return ", ".join(f"{one} ~ {other}" for one, other in examples)
