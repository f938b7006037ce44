"""Which part of a composed form goes with which of its tags, judging by the training forms."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from stringbp.automata import Text
from stringbp.factors.edit_data import EditRow

_LONGEST_PART = 8
_LEAST_CONTRAST = 0.25
_MOST_FORMS = 5_000


class TagEvidence(NamedTuple):
    """A `part` that is in this `share` of the `forms` with the tag, and `elsewhere` of the rest.

    It is None if no part goes with the tag. The `example` is a column and one of those forms.
    """

    tag: str
    forms: int
    part: Text | None = None
    share: float = 0.0
    elsewhere: float = 0.0
    example: tuple[int, Text] | None = None


def tag_evidence(
    source: Text, form: Text, column: int, tags: Sequence[Sequence[str]], rows: Sequence[EditRow]
) -> Iterator[TagEvidence]:
    """For each tag of the column, the part of the form, outside the stem that it shares with its
    source, that best tells the training forms with that tag from those without it.
    """
    stem = SequenceMatcher(None, source, form, autojunk=False).find_longest_match()
    parts = [
        affix[start : start + length]
        for affix in (form[: stem.b], form[stem.b + stem.size :])
        for length in range(_LONGEST_PART, 0, -1)
        for start in range(len(affix) - length + 1)
    ]
    related = {c for c, own in enumerate(tags) if not set(own).isdisjoint(tags[column])}
    cells = [c for row in rows for c in zip(row.columns, row.forms, strict=True) if c[0] in related]
    cells = cells[:_MOST_FORMS]
    spelled = [_searchable(text) for _, text in cells]
    holders = {
        part: {place for place, text in enumerate(spelled) if wanted in text}
        for part in parts
        for wanted in [_searchable(part)]
    }
    for tag in dict.fromkeys(tags[column]):
        tagged = {place for place, (other, _) in enumerate(cells) if tag in tags[other]}
        best, contrast = TagEvidence(tag, len(tagged)), _LEAST_CONTRAST
        for part, places in holders.items() if 0 < len(tagged) < len(cells) else ():
            share = len(places & tagged) / len(tagged)
            elsewhere = len(places - tagged) / (len(cells) - len(tagged))
            if share - elsewhere > contrast:
                example, contrast = cells[min(places & tagged)], share - elsewhere
                best = TagEvidence(tag, len(tagged), part, share, elsewhere, example)
        yield best


def _searchable(text: Text) -> str:
    """A str that contains another's only where their symbols match whole."""
    return text if isinstance(text, str) else "".join(f"\0{symbol}\1" for symbol in text)
