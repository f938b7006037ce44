"""What an explanation holds, and how it reads as text."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from wcwidth import wcswidth

from stringbp.queries.alignment import AlignedForm
from stringbp.queries.text_columns import in_columns
from stringbp.tables.names import listed, nfc
from stringbp.tables.side_files import percent

_PRIORS = {
    "sounds": "how familiar its pairs and triples of symbols are",
    "values": "whether the column has this form in another row",
    "sequences": "how typical of the column its longer sequences are",
    "prior": "how typical of the column it is",
    "words": "the column's word list",
}
_SLIGHT = math.log(1.15)
_INDIRECT_VOTES_SHOWN = 2
_GAP = "·"


@dataclass(frozen=True)
class Precedent:
    """A pair of forms that changes in the same way, as do `alike` of the `rows` learned from."""

    source: str
    target: str
    alike: int
    rows: int


@dataclass(frozen=True)
class Vote:
    """What one neighbour or factor says of a form, compared with its rival.

    Attributes:
        kind: "cell" for a filled cell, "hole" for a hole or a hidden variable, "opinion" for a
            built-in prior, or "factor" for a factor that the user added.
        name: The column, the prior or the factor.
        log_ratio: The log of what it multiplies the odds by. Above 0 it favours the form.
        form: The cell's form, or the guess at the hole that best leads to the form.
        rival: For a hole, the guess that `behind` compares `form` with.
        chance: The probability of the form, by the edge from this column.
        behind: For a hole, the votes on it.
        bans: Whether an added factor gives the form weight 0. `log_ratio` is infinite if it bans
            just one of the two forms.
        reads: The filled cells that an added factor joins.
    """

    kind: str
    name: str
    log_ratio: float
    form: str | None = None
    rival: str | None = None
    chance: float | None = None
    precedent: Precedent | None = None
    behind: Sequence["Vote"] = ()
    bans: bool = False
    reads: Sequence[str] = ()

    def cells(self) -> Iterator[str]:
        """The columns of the filled cells that this vote rests on."""
        if self.kind == "cell":
            yield self.name
        yield from self.reads
        for vote in self.behind:
            yield from vote.cells()


@dataclass(frozen=True)
class Candidate:
    """A form, with the votes on it from the most favourable to the least.

    Attributes:
        rank: From 1. None, with a probability of 0, for a form that nothing proposed.
        rival: The best of the other forms, if there is any.
    """

    form: str
    rank: int | None
    probability: float
    rival: str | None
    votes: Sequence[Vote]


@dataclass(frozen=True)
class Pivot:
    """A filled cell without which the best answer would be another, or None."""

    column: str
    answer: str | None
    probability: float


@dataclass(frozen=True)
class Morph:
    """The part of a composed form that goes with one of its tags in the training forms.

    Attributes:
        forms: How many training forms have the tag.
        part: None if no part goes with the tag.
        share: The share of those forms that contain the part.
        elsewhere: The same share among related forms without the tag.
        example: One of those forms, with its column.
    """

    tag: str
    forms: int
    part: str | None
    share: float
    elsewhere: float
    example: str | None

    def __str__(self) -> str:
        if not self.forms:
            return "no training form has this tag"
        shares = f"{self.share:.0%} of its {self.forms:,} forms and {self.elsewhere:.0%} of others"
        return f"{self.part!r}, as in {self.example}; in {shares}"


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why a cell gets its candidates. Print it to read it.

    Attributes:
        given: The forms of a filled cell, which were hidden.
        was_learned: Whether the model had learned from this row, and so may be recalling it.
        alignment: The filled cells that voted, then the candidates. Empty if they are too long.
        morphs: If the decoder composed the best form, which no pair of training forms shows how to
            make: its parts, tag by tag.
    """

    row: str
    column: str
    line: int
    given: Sequence[str]
    was_learned: bool
    candidates: Sequence[Candidate]
    pivots: Sequence[Pivot]
    alignment: Sequence[AlignedForm]
    morphs: Sequence[Morph] = ()

    def to_json(self) -> dict[str, Any]:
        """JSON has no infinity, so such a `log_ratio` is null."""

        def finite(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            return {k: None if v in (math.inf, -math.inf) else v for k, v in pairs}

        return asdict(self, dict_factory=finite) | {
            "alignment": [form._asdict() for form in self.alignment]
        }

    def __repr__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        state = f"given as {' / '.join(self.given)}, here hidden" if self.given else "a hole"
        yield f"{self.row}, {self.column} (line {self.line}): {state}"
        if self.was_learned:
            yield "The model learned from this row, so it may only be recalling the form."
        if not self.candidates:
            yield "No filled cell of this row leads to this column, so there are no candidates."
        for each in self.candidates:
            place = f"{each.rank}. {each.form}  {percent(each.probability)}"
            yield ""
            absence = "Banned" if any(vote.bans for vote in each.votes) else "Not proposed"
            heading = place if each.rank else f"{absence}: {each.form}"
            yield f"{heading}  (given)" if nfc(each.form) in map(nfc, self.given) else heading
            if each.rival is not None:
                yield f"   compared with {each.rival}:"
            yield from in_columns(_vote_rows(each), indent=3)
        if notable := [[m.tag, str(m)] for m in self.morphs if m.part or not m.forms]:
            form = self.candidates[0].form
            yield from ("", f"No pair of training forms changes this way. {form} is composed of:")
            yield from in_columns(notable, indent=3)
        if self.pivots:
            yield ""
        for pivot in self.pivots:
            other = f"the answer would be {pivot.answer} ({percent(pivot.probability)})"
            yield f"Without {pivot.column}, {other if pivot.answer else 'there is no answer'}."
        if self.alignment:
            yield from ("", "Alignment")
            titles = iter(
                f"candidate {c.rank}" if c.rank else "not proposed" for c in self.candidates
            )
            rows = [
                [next(titles) if name == self.column else name, "", *map(_visible, symbols)]
                for name, symbols in self.alignment
            ]
            yield from in_columns(rows, indent=3, space=1)


def _vote_rows(candidate: Candidate) -> Iterator[list[str]]:
    for vote in candidate.votes:
        if vote.kind != "opinion" or abs(vote.log_ratio) >= _SLIGHT:
            verdict = "for" if candidate.rival is None else _verdict(vote.log_ratio)
            yield ["bans it" if vote.bans else verdict, _describe(vote)]
            yield from (["", line] for line in _behind(vote))


def _behind(hole: Vote) -> Iterator[str]:
    """The strongest votes on a hole's guess, from its neighbours if any has one."""
    votes = sorted(hole.behind, key=lambda vote: (vote.kind == "opinion", -abs(vote.log_ratio)))
    notable = [vote for vote in votes if abs(vote.log_ratio) >= _SLIGHT][:_INDIRECT_VOTES_SHOWN]
    for vote in notable or [vote for vote in votes if any(vote.cells())][:1]:
        verdict = _verdict(vote.log_ratio, f" {hole.form}") if notable else "from"
        origins = listed(dict.fromkeys(vote.cells()), most=3) if vote.kind == "hole" else ""
        yield f"  {verdict}: {_describe(vote)}" + (origins and f", from {origins}")


def _describe(vote: Vote) -> str:
    if vote.kind == "opinion":
        return _PRIORS[vote.name]
    if vote.kind == "factor":
        return vote.name + (f", given {listed(vote.reads)}" if vote.reads else "")
    if vote.kind == "hole":
        rather = f" rather than {vote.rival}" if vote.rival else ""
        guess = f"{vote.form}{rather}" if vote.form else "unknown"
        return f"by way of {vote.name}, guessed as {guess}"
    text = f"{vote.name} = {vote.form}"
    if vote.chance is not None:
        text += f", gives it {percent(vote.chance)}"
    if like := vote.precedent:
        text += f", like {like.source} → {like.target} ({like.alike:,} of {like.rows:,})"
    return text


def _verdict(log_ratio: float, form: str = "") -> str:
    if abs(log_ratio) < _SLIGHT:
        return "neither"
    if math.isinf(log_ratio):
        return f"{'only allows' if log_ratio > 0 else 'bans'}{form or ' it'}"
    side, size = "for" if log_ratio > 0 else "against", abs(log_ratio) / math.log(10)
    return (
        f"{side}{form} ×10^{size:.0f}"
        if size > 5
        else f"{side}{form} ×{10**size:,.{int(size < 1)}f}"
    )


def _visible(symbol: str | None) -> str:
    if symbol is None:
        return _GAP
    return "␣" if symbol.isspace() else symbol if wcswidth(symbol) else f"◌{symbol}"
