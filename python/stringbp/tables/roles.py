"""Finding what each column of a wide table holds: forms, a category, an id, or something else."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import islice

from stringbp.tables import vocabulary
from stringbp.tables.names import looks_like_features, words_of
from stringbp.tables.options import CARRIED, CATEGORY, FORMS, ID
from stringbp.tables.relatedness import SHARES_A_STEM, letters_agree, symbols_correspond
from stringbp.tables.spelling import look_segmented

Sample = Sequence[Mapping[str, str]]
"""Some rows, each with its filled cells."""

_ROWS_FOR_LETTERS, _ROWS_FOR_SYMBOLS = 48, 200
_PARTNERS = 3
_SEEDS = 4
_LEAST_ROWS = 3
_FEW_ROWS = 12
"""With fewer rows than this, irregular forms may fail the tests, so the header has a say."""
_NUMBERED = re.compile(r"(\D*)\d+([-_.]\w+)*")  # As in "17", "verb17" and "17-b".
_NO_WORD = re.compile(
    r"[\W\d_]+|\d[\d\W]+T[\d\W]+Z?|\w+://\S+|\S+@\S+\.\w+|.+\.(wav|mp[34]|ogg|flac|eaf|png|jpg|pdf)",
    re.IGNORECASE,
)


def find_roles(
    headers: Sequence[Collection[str]],
    samples: Sequence[Sample],
    given: Mapping[str, str],
    are_segmented: bool,
) -> tuple[dict[str, str], bool]:
    """Returns each column's role, and whether the forms were taken for such without evidence.

    Args:
        headers, samples: One for each table of a run.
        given: The roles that are settled already.
        are_segmented: Whether the user said that all forms are, so that longer tokens count too.
    """
    names = list(dict.fromkeys(name for header in headers for name in header))
    roles = {name: given[name] for name in names if name in given}
    if len(roles) == len(names):
        return roles, False
    columns = _Columns(samples, are_segmented)
    for name in names:
        if name not in roles and (role := columns.evident_role(name)):
            roles[name] = role
    open_names = [name for name in names if name not in roles]
    settled = [name for name, role in {**given, **roles}.items() if role == FORMS]
    forms = columns.largest_family(open_names, settled)
    has_evidence = len(forms) > 1
    forms -= columns.translations(forms, open_names)
    for name in open_names:
        is_form = name in forms or not has_evidence or columns.may_be_forms(name, forms)
        roles[name] = FORMS if is_form else CARRIED

    # A table needs two columns of forms, even if they look like labels or numbers.
    for header in headers:
        spare = [name for name in header if not (name in given or vocabulary.names_notes(name))]
        for candidates in ([name for name in spare if not columns.is_id(name)], spare):
            if sum(roles[name] == FORMS for name in header) < 2:
                roles |= dict.fromkeys(candidates, FORMS)
    if ID not in roles.values() and (label := columns.label(names, roles, given)):
        roles[label] = ID
    is_guess = not has_evidence and len(open_names) > 2 and columns.share_rows(open_names)
    return {name: roles[name] for name in names}, is_guess


class _Columns:
    def __init__(self, samples: Sequence[Sample], are_segmented: bool) -> None:
        self._samples, self._are_segmented = samples, are_segmented
        self._rows = list({tuple(row.items()): row for rows in samples for row in rows}.values())
        self._having: dict[str, list[Mapping[str, str]]] = defaultdict(list)
        for row in self._rows:
            for name in row:
                self._having[name].append(row)

    def _cells(self, name: str) -> list[str]:
        return [row[name] for row in self._having[name][:_ROWS_FOR_SYMBOLS]]

    def evident_role(self, name: str) -> str | None:
        """The role that a column's own cells or its name show, if they show one."""
        cells = self._cells(name)
        if vocabulary.names_notes(name) or self.is_id(name):
            return CARRIED
        if (_are_labels(cells) and not looks_like_features(name)) or vocabulary.names_category(
            name
        ):
            others = self._having.keys() - {name}
            if self._letters_agree(name, others)[1] < SHARES_A_STEM and not look_segmented(cells):
                return CATEGORY
        is_spaced = look_segmented(cells, 3.5) if self._are_segmented else look_segmented(cells)
        if is_spaced and any(map(str.isalpha, "".join(cells))):
            return FORMS
        is_no_word = sum(bool(_NO_WORD.fullmatch(cell[:200])) for cell in cells) > len(cells) / 2
        return CARRIED if is_no_word or _are_sentences(cells) else None

    def is_id(self, name: str) -> bool:
        cells = self._cells(name)
        prefixes = {match[1] if match else None for match in map(_NUMBERED.fullmatch, cells)}
        is_serial = len(cells) > 1 and len(prefixes) == 1 and None not in prefixes
        return vocabulary.names_id(name) or (is_serial and self._labels_rows(name))

    def _labels_rows(self, name: str) -> bool:
        """Whether every row has a value of its own, in each table that has the column."""
        values = ({row.get(name) for row in rows} - {None} for rows in self._samples)
        return all(
            len(own) in (0, len(rows)) for own, rows in zip(values, self._samples, strict=True)
        )

    def label(
        self, names: Sequence[str], roles: Mapping[str, str], given: Collection[str]
    ) -> str | None:
        """The column to label rows by: an id, or a first column if the first forms have holes."""
        free = [name for name in names if roles[name] == CARRIED and name not in given]
        first_forms = next((name for name in names if roles[name] == FORMS), "")
        needs_labels = len(self._having[first_forms]) < len(self._rows)
        for name in free:
            is_label = self.is_id(name) or (needs_labels and self._labels_rows(name))
            if self._having[name] and (is_label if name == names[0] else vocabulary.names_id(name)):
                return name
        return None

    def largest_family(self, names: Sequence[str], settled: Sequence[str]) -> set[str]:
        """The largest set of related columns. It holds the `settled` ones, if there are any."""
        if settled:
            return self._family(set(settled), names)
        families: list[set[str]] = []
        left = sorted(names, key=lambda name: -len(self._having[name]))
        while len(left) > max(map(len, families), default=0) and len(families) < _SEEDS:
            families.append(self._family({left[0]}, left))
            left = [name for name in left if name not in families[-1]]
        return max(families, key=len, default=set())

    def translations(self, family: set[str], names: Collection[str]) -> set[str]:
        """The columns beside a paradigm that resemble it only as a related language would."""
        paradigm = {
            name for name in family if looks_like_features(name) or vocabulary.names_forms(name)
        }
        others = family.intersection(names) - paradigm if len(paradigm) > 1 else set()
        return {
            name
            for name in others
            if self._letters_agree(name, paradigm)[0]
            and not self._letters_agree(name, paradigm, True)[0]
        }

    def _family(self, family: set[str], names: Sequence[str]) -> set[str]:
        """Adds columns for as long as one is related to those so far, by the cheaper test first."""
        while left := [name for name in names if name not in family]:
            size = len(family)
            for name in left:
                if self._letters_agree(name, family)[0]:
                    family.add(name)
            if len(family) == size:
                family |= {name for name in left if self._symbols_correspond(name, family)}
            if len(family) == size:
                break
        return family

    def _shared_rows(self, name: str, others: Collection[str], most: int) -> Sample:
        rows = (row for row in self._having[name] if any(other in others for other in row))
        return list(islice(rows, most))

    def _letters_agree(
        self, name: str, others: Collection[str], strictly: bool = False
    ) -> tuple[bool, float]:
        if not (rows := self._shared_rows(name, others, _ROWS_FOR_LETTERS)):
            return False, 0.0
        decoys = (row for row in self._rows[: 2 * _ROWS_FOR_LETTERS] if name not in row)
        partners = (
            [*islice((text for other, text in row.items() if other in others), _PARTNERS)]
            for row in (*rows, *islice(decoys, _ROWS_FOR_LETTERS - len(rows)))
        )
        return letters_agree([row[name] for row in rows], [*filter(None, partners)], strictly)

    def _symbols_correspond(self, name: str, others: Collection[str]) -> bool:
        rows = self._shared_rows(name, others, _ROWS_FOR_SYMBOLS)
        fullest = Counter(other for row in rows for other in row if other in others)
        return any(
            symbols_correspond(
                *zip(*[(r[name], r[other]) for r in rows if other in r], strict=True)
            )
            for other, count in fullest.most_common(_PARTNERS)
            if count >= 2 * _LEAST_ROWS
        )

    def may_be_forms(self, name: str, forms: Collection[str]) -> bool:
        """Whether a column that passed no test had no chance to, or is named like forms."""
        shared = len(self._shared_rows(name, forms, _FEW_ROWS))
        if not shared or looks_like_features(name):
            return True
        if len(self._rows) < _LEAST_ROWS:
            spaced = {each for row in self._rows for each, cell in row.items() if " " in cell}
            return name not in spaced or not spaced.isdisjoint(forms)
        words = {word for other in forms for word in words_of(other)}
        is_named_so = vocabulary.names_forms(name) or not words.isdisjoint(words_of(name))
        return shared < _FEW_ROWS and is_named_so

    def share_rows(self, names: Collection[str]) -> bool:
        return sum(len(row.keys() & names) > 1 for row in self._rows) >= _LEAST_ROWS


def _are_labels(cells: Sequence[str]) -> bool:
    """Whether a few short values recur."""
    values, most = set(cells), min(0.6 * len(cells), 3 * math.sqrt(len(cells)))
    return len(cells) > 3 and len(values) <= most and all(v.count(" ") < 2 for v in values)


def _are_sentences(cells: Sequence[str]) -> bool:
    """Whether cells have several words of their own. A periphrastic form repeats all but one."""
    words = Counter(word for cell in cells for word in cell.split())
    return len(cells) > 2 and sum(count == 1 for count in words.values()) > 2.5 * len(cells)
