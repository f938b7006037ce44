"""Sorts paradigms into inflection classes: the words that take the same affixes in every cell."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, combinations, islice
from typing import Any, NamedTuple, TypeAlias

from rapidfuzz.distance import Prefix

from stringbp import _core
from stringbp.queries.completed import Word, written
from stringbp.tables.names import listed

_Text: TypeAlias = Any
"""A string, or a tuple of tokens. All are of one kind, which the type checker cannot know."""
_Affixes: TypeAlias = Mapping[str, tuple[_Text, _Text]]
_Change: TypeAlias = tuple[tuple[_Text, _Text], ...]

_LEAST_WORDS = 2
"""A pattern that only one word follows is an exception."""
_LEAST_WORDS_FOR_THEME = 5
"""Fewer stems may start or end alike by chance."""
_LEAST_AGREEMENT = 0.4
_EXAMPLES = 3


@dataclass(frozen=True)
class Affix:
    prefix: str
    suffix: str

    def __str__(self) -> str:
        return f"{self.prefix}-{self.suffix}" if self.prefix or self.suffix else "∅"


@dataclass(frozen=True)
class StemChange:
    """Some words of a class change their stem in some columns.

    Attributes:
        change: Such as "e → a".
        examples: Pairs of a form with the usual stem and one with the changed stem.
    """

    change: str
    columns: list[str]
    rows: list[str]
    examples: list[tuple[str, str]]


@dataclass(frozen=True)
class InflectionClass:
    """Words with the same affixes.

    Attributes:
        name: Such as "2.1". Classes with the same first number have many affixes in common.
        examples: A few of its most regular words.
    """

    name: str
    size: int
    affixes: dict[str, Affix]
    stem_changes: list[StemChange]
    rows: list[str]
    examples: list[str]


@dataclass(frozen=True)
class Irregular:
    """A word with given forms that no class accounts for.

    Attributes:
        nearest: The class that fits most of its cells, if any does.
        forms: Those forms, by column.
        expected: What the nearest class would have in their place.
    """

    row: str
    nearest: str | None
    forms: dict[str, str]
    expected: dict[str, str]

    def __str__(self) -> str:
        usual = {column: f" for {form}" for column, form in self.expected.items()}
        return listed(f"{c} {form}{usual.get(c, '')}" for c, form in self.forms.items())


class _Fit(NamedTuple):
    """How a word's forms look under a class's affixes.

    Attributes:
        stem: What most cells leave when their affixes are taken off; or None.
        changes: The columns that leave a variant of it, by change.
        odd: The columns that lack their affixes, or leave something else.
    """

    stem: _Text
    changes: dict[_Change, tuple[str, ...]]
    odd: list[str]

    @property
    def irregular(self) -> list[str]:
        return [*self.odd, *chain.from_iterable(self.changes.values())]


def find_classes(words: Sequence[Word]) -> tuple[list[InflectionClass], list[Irregular]]:
    """Returns the classes in the order of their names, and the exceptions.

    Guessed forms help to choose a word's class, but only given ones make a class or an exception.
    """
    own = _own_affixes(words)
    classes = _found_classes(words, own)
    members: list[list[tuple[Word, _Fit]]] = [[] for _ in classes]
    numbers = {(*affixes.items(),): number for number, affixes in enumerate(classes)}
    strays = []
    for word, affixes in zip(words, own, strict=True):
        exact = numbers.get((*affixes.items(),))
        number, fit = _nearest(word, classes, range(len(classes)) if exact is None else [exact])
        if number is None or (exact is None and _fit(word.given, classes[number]).odd):
            strays.append((word, number, fit))
        else:
            members[number].append((word, fit))

    names = _names(classes, members)
    full = _with_themes(classes, members)
    described = [_describe(name, full[n], members[n]) for n, name in names.items()]
    irregular = [
        _irregular(word, fit, fit.irregular, names[n], classes[n])
        if n is not None and n in names and 2 * len(fit.irregular) <= len(word.forms)
        else _irregular(word, fit, list(word.given), None, {})
        for word, n, fit in strays
    ]
    for number, name in names.items():
        for (_, columns), changed in _by_change(members[number]).items():
            if len(changed) < _LEAST_WORDS:
                irregular += [_irregular(*each, columns, name, classes[number]) for each in changed]
    return described, _one_for_each_row([each for each in irregular if each.forms])


def _own_affixes(words: Sequence[Word]) -> list[_Affixes]:
    """What stands before and after the stem that a word's own forms share; nothing if none."""
    cuts = [_segment(*word.forms.values()) for word in words]
    alike = defaultdict(list)
    for stem, exponents in cuts:
        alike[*exponents,].append(stem)
    # All the forms of a word may share a piece that is no part of its stem, as the n of -an, -en,
    # -in is not. Unlike the ng of sing, sang, sung, it recurs in most words that inflect alike.
    affixal = {
        exponents: {
            piece
            for piece, count in Counter(p for stem in stems for p in enumerate(stem)).items()
            if count >= _LEAST_WORDS and 2 * count > len(stems)
        }
        for exponents, stems in alike.items()
    }
    found: list[_Affixes] = []
    for word, (stem, exponents) in zip(words, cuts, strict=True):
        shared = affixal[*exponents,]
        kept = [n for n, piece in enumerate(stem) if (n, piece) not in shared] or range(len(stem))
        affixes = {}
        for (column, form), parts in zip(
            word.forms.items(), exponents if stem else (), strict=False
        ):
            start = sum(map(len, (*parts[: kept[0] + 1], *stem[: kept[0]])))
            end = len(form) - sum(map(len, (*parts[kept[-1] + 1 :], *stem[kept[-1] + 1 :])))
            affixes[column] = form[:start], form[end:]
        found.append(affixes)
    return found


def _found_classes(words: Sequence[Word], own: Sequence[_Affixes]) -> list[_Affixes]:
    """Goes through the sets of affixes, fullest and commonest first. Each becomes a class if the
    earlier classes, with stem changes, cannot account for its words.
    """
    users = defaultdict(list)
    for word, affixes in zip(words, own, strict=True):
        users[*affixes.items(),].append(word)
    classes: list[_Affixes] = []
    for pairs in sorted(filter(None, users), key=lambda each: (-len(each), -len(users[each]))):
        if len(users[pairs]) < _LEAST_WORDS:
            continue
        unexplained = (w for w in users[pairs] if all(_fit(w.given, each).odd for each in classes))
        if len([*islice(unexplained, _LEAST_WORDS)]) == _LEAST_WORDS:
            classes.append(dict(pairs))
    return classes


def _nearest(
    word: Word, classes: Sequence[_Affixes], choices: Sequence[int]
) -> tuple[int | None, _Fit]:
    fits = {number: _fit(word.forms, classes[number]) for number in choices}

    def misfit(number: int) -> tuple[bool, int, int]:
        fit = fits[number]
        given = fit if len(word.given) == len(word.forms) else _fit(word.given, classes[number])
        return bool(given.odd), len(fit.irregular), len(fit.odd)

    best = min((number for number in choices if fits[number].stem), key=misfit, default=None)
    return best, _fit(word.forms, {}) if best is None else fits[best]


def _fit(forms: Mapping[str, _Text], affixes: _Affixes) -> _Fit:
    stems = {c: _strip(form, *affixes[c]) if c in affixes else None for c, form in forms.items()}
    counts = Counter(filter(None, stems.values()))
    usual, count = counts.most_common(1)[0] if counts else (None, 0)
    changes: dict[_Change, tuple[str, ...]] = {}
    odd = []
    for column, stem in stems.items():
        if stem and stem == usual:
            continue
        if change := stem and _stem_change(usual, stem, 2 * count > len(forms)):
            changes[change] = (*changes.get(change, ()), column)
        else:
            odd.append(column)
    return _Fit(usual, changes, odd)


def _strip(form: _Text, prefix: _Text, suffix: _Text) -> _Text:
    start, end = len(prefix), len(form) - len(suffix)
    return (
        form[start:end] if start < end and (form[:start], form[end:]) == (prefix, suffix) else None
    )


@lru_cache(1 << 14)
def _stem_change(stem: _Text, variant: _Text, is_usual: bool) -> _Change:
    """What turns a stem into its variant; nothing if the difference is better called an affix.

    That is so of anything added at an edge, and of any change there unless most cells lack it.
    """
    shared, (old, new) = _segment(stem, variant)
    if 2 * sum(map(len, shared)) < min(len(stem), len(variant)):
        return ()
    if any((old[n] or new[n]) and not (old[n] and new[n] and is_usual) for n in (0, -1)):
        return ()
    return tuple(pair for pair in zip(old, new, strict=True) if any(pair))


def _segment(*forms: _Text) -> tuple[tuple[_Text, ...], list[tuple[_Text, ...]]]:
    return _core.segment_forms(forms, _core.kind_of(forms[0]))


def _names(
    classes: Sequence[_Affixes], members: Sequence[Sequence[tuple[Word, _Fit]]]
) -> dict[int, str]:
    """Groups the classes by average linkage, and numbers groups and classes by size."""
    from scipy.cluster.hierarchy import fcluster, linkage

    order = sorted((n for n, words in enumerate(members) if words), key=lambda n: -len(members[n]))

    def agreement(one: int, other: int) -> float:
        """The share of a word's cells that leave one stem under the other class's affixes."""
        stem = members[one][0][1].stem
        forms = {c: prefix + stem + suffix for c, (prefix, suffix) in classes[one].items()}
        stems = (_strip(forms[c], *classes[other][c]) for c in forms if c in classes[other])
        cells = max(Counter(filter(None, stems)).values(), default=0)
        return cells / len(forms) if cells > 1 else 0  # One cell always agrees with itself.

    distances = [1 - max(agreement(a, b), agreement(b, a)) for a, b in combinations(order, 2)]
    labels = [0] * len(order)
    if distances:
        labels = fcluster(linkage(distances, "average"), 1 - _LEAST_AGREEMENT, "distance").tolist()
    grouped = defaultdict(list)
    for number, label in zip(order, labels, strict=True):
        grouped[label].append(number)
    groups = list(grouped.values())
    groups.sort(key=lambda group: -sum(len(members[number]) for number in group))
    return {
        number: f"{place}.{rank}" if len(group) > 1 else str(place)
        for place, group in enumerate(groups, 1)
        for rank, number in enumerate(group, 1)
    }


def _with_themes(
    classes: Sequence[_Affixes], members: Sequence[Sequence[tuple[Word, _Fit]]]
) -> list[_Affixes]:
    """Moves into a class's affixes what all its stems start or end with, and other stems do not.

    So the class of rosa, rosam, rosae has -a, -am, -ae, and not ∅, -m, -e.
    """

    def edges(stems: Collection[_Text]) -> tuple[_Text, _Text]:
        return _common_start(stems), _common_start([stem[::-1] for stem in stems])[::-1]

    stems_of = [
        {
            _strip(word.forms[column], *affixes[column])
            for word, fit in words
            for column in word.forms.keys() - fit.odd
        }
        for affixes, words in zip(classes, members, strict=True)
    ]
    general_start, general_end = edges(set().union(*stems_of))
    full = list(classes)
    for number, stems in enumerate(stems_of):
        if len(stems) >= _LEAST_WORDS_FOR_THEME:
            start, end = edges(stems)
            start, end = start * (start != general_start), end * (end != general_end)
            if len(start) + len(end) < min(map(len, stems)):
                full[number] = {c: (p + start, end + s) for c, (p, s) in classes[number].items()}
    return full


def _common_start(texts: Collection[_Text]) -> _Text:
    first, last = min(texts, default=""), max(texts, default="")
    return first[: Prefix.similarity(first, last)]


def _by_change(
    members: Sequence[tuple[Word, _Fit]],
) -> dict[tuple[_Change, tuple[str, ...]], list[tuple[Word, _Fit]]]:
    changed = defaultdict(list)
    for word, fit in members:
        for change in fit.changes.items():
            changed[change].append((word, fit))
    return dict(sorted(changed.items(), key=lambda item: -len(item[1])))


def _describe(name: str, affixes: _Affixes, members: list[tuple[Word, _Fit]]) -> InflectionClass:
    changes = [
        StemChange(
            ", ".join(f"{written(old) or '∅'} → {written(new) or '∅'}" for old, new in change),
            list(columns),
            [word.label for word, _ in changed],
            [_contrast(word, fit, columns[0]) for word, fit in changed[:_EXAMPLES]],
        )
        for (change, columns), changed in _by_change(members).items()
        if len(changed) >= _LEAST_WORDS
    ]
    typical = sorted(members, key=lambda each: (len(each[1].irregular), -len(each[0].given)))
    return InflectionClass(
        name,
        len(members),
        {column: Affix(*map(written, pair)) for column, pair in affixes.items()},
        changes,
        [word.label for word, _ in members],
        [word.citation for word, _ in typical[:_EXAMPLES]],
    )


def _contrast(word: Word, fit: _Fit, changed: str) -> tuple[str, str]:
    plain = next(form for column, form in word.forms.items() if column not in fit.irregular)
    return written(plain), written(word.forms[changed])


def _irregular(
    word: Word, fit: _Fit, columns: Sequence[str], nearest: str | None, affixes: _Affixes
) -> Irregular:
    forms = {column: written(word.given[column]) for column in columns if column in word.given}
    expected = {c: written(affixes[c][0] + fit.stem + affixes[c][1]) for c in forms if c in affixes}
    return Irregular(word.label, nearest, forms, expected)


def _one_for_each_row(exceptions: Sequence[Irregular]) -> list[Irregular]:
    merged: dict[tuple[str, str | None], Irregular] = {}
    for each in exceptions:
        first = merged.setdefault((each.row, each.nearest), each)
        first.forms.update(each.forms)
        first.expected.update(each.expected)
    return list(merged.values())
