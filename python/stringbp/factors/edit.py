"""The trainable edit factor."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Self, cast

import numpy as np

from stringbp import _core
from stringbp._core import StringList
from stringbp.automata import Acceptor, Kind, Text, Transducer
from stringbp.automata.acceptor import require_count
from stringbp.automata.weights import Floats
from stringbp.errors import InputError, UnsupportedError
from stringbp.factors.base import Incoming, Job
from stringbp.factors.edit_data import Arrays, EditData, EditRow, learned_arrays
from stringbp.factors.scorers import STRINGS_PER_MACHINE, PairScorer, Request
from stringbp.factors.templates import DEFAULT_TEMPLATES, LOCAL_TEMPLATES, parse_template
from stringbp.storage import StrPath, load_model, reading_model, save_model
from stringbp.threads import thread_count

_KIND = "edit-factor"


class ChannelFactor(PairScorer):
    """A conditional p(output | input) of an edit model, from position 0 to position 1.

    When the other variable knows nothing, its message is constant and it proposes nothing.
    """

    __slots__ = ("channel",)
    arity = 2

    def __init__(self, channel: _core.EditChannel) -> None:
        self.channel = channel

    @classmethod
    def propose_batch(cls, jobs: Sequence[Job], k: int, threads: int) -> list[StringList | None]:
        others = [cast(ChannelFactor, job.factor).other_strings(job) for job in jobs]
        requests = [_for_core(job, o) for job, o in zip(jobs, others, strict=True) if o is not None]
        proposals = iter(_core.propose_edits(requests, k, threads))
        return [None if other is None else next(proposals) for other in others]

    @classmethod
    def sum_pairs(cls, requests: Sequence[Request], threads: int) -> list[Floats]:
        candidates = [job.candidates for job, _ in requests]
        return _core.score_edits([_for_core(*request) for request in requests], candidates, threads)


def _for_core(job: Job, other: StringList) -> tuple[_core.EditChannel, bool, StringList]:
    return cast(ChannelFactor, job.factor).channel, job.position == 1, other


class EditFactor(ChannelFactor):
    """Learns p(output | input) from pairs of strings, summed over their alignments.

    It mixes a conditional log-linear transducer (after Dreyer, Smith and Eisner 2008) with
    whole-word analogy, and copies symbols that it has never seen.

    Args:
        templates: What the transducer's scores look at; see docs/edit-factor.md.
        classes: Views of symbols for the templates to use: for each name, a list of classes, such
            as `{"harmony": ["aou", "äöy"]}`.
        analogy: Whether to mix in analogy.
    """

    DEFAULT_TEMPLATES = DEFAULT_TEMPLATES
    LOCAL_TEMPLATES = LOCAL_TEMPLATES

    def __init__(
        self,
        templates: Sequence[str] = DEFAULT_TEMPLATES,
        *,
        classes: Mapping[str, Sequence[Text]] | None = None,
        analogy: bool = True,
        seed: int = 0,
        threads: int | None = None,
    ) -> None:
        if isinstance(templates, str) or not templates:
            raise InputError("templates must be a list of one or more strings")
        for template in templates:
            parse_template(template, list(classes or ()))
        require_count("seed", seed, least=0)
        self._data = EditData([(), ()], [], tuple(templates), dict(classes or {}), analogy)
        self._seed, self._threads = seed, thread_count(threads)
        self._fitted: tuple[_core.EditModel, _core.EditChannel] | None = None

    def fit(self, pairs: Iterable[Sequence[Text]], weights: Iterable[float] | None = None) -> Self:
        """Learns from `(input, output)` pairs, which count as much as their `weights`."""
        rows = _rows(pairs, weights, self._seed)
        input_kind, output_kind = _kinds(rows)
        data = replace(self._data, rows=rows, copies=input_kind == output_kind)
        # The opposite direction only proposes, so it needs less training.
        training = _core.EditTraining(
            data.specification(), [0.25, 1.0], set(), False, self._seed, self._threads, None
        )
        self._adopt(data, training.learner())
        return self

    def _adopt(self, data: EditData, model: _core.EditModel) -> None:
        self._data, self.kinds = data, _kinds(data.rows)
        self._fitted = model, _core.EditChannel(model, 0, 1)

    def _require_fit(self) -> tuple[_core.EditModel, _core.EditChannel]:
        if self._fitted is None:
            raise InputError("this EditFactor has not learned anything yet; call fit first")
        return self._fitted

    @property
    def channel(self) -> _core.EditChannel:  # type: ignore[override]
        return self._require_fit()[1]

    def outputs(self, source: Text) -> Acceptor:
        """The distribution over the outputs for one input."""
        machine = self.channel.send(StringList([source], kind=self.kinds[0]))
        return Acceptor(machine, cast(Kind, self.kinds[1]))

    def prob(self, source: Text, target: Text) -> float:
        """p(target | source)."""
        return math.exp(self.log_prob(source, target))

    def log_prob(self, source: Text, target: Text) -> float:
        self._require_fit()
        message = Acceptor.from_strings({source: 1.0}, self.kinds[0])
        return float(np.asarray(self.log_score(1, [message, None], [target]))[0])

    def send(self, position: int, incoming: Incoming) -> Acceptor | float:
        source = incoming[1 - position]
        if source is None and position == 0:
            return 0.0
        strings = (
            None if source is None or position == 0 else source.listed(STRINGS_PER_MACHINE).content
        )
        if not isinstance(strings, StringList):
            raise UnsupportedError(
                "an EditFactor has an exact message only to its output, and from a short list of "
                "inputs, since each input has its own normalizer; give infer a finite k"
            )
        return Acceptor(self.channel.send(strings), cast(Kind, self.kinds[1]))

    def to_transducer(self) -> Transducer:
        """The log-linear part, unnormalized, over the symbols seen in training.

        All templates must be local, as `LOCAL_TEMPLATES` are.
        """
        machine = self._require_fit()[0].transducer()
        return Transducer(machine, cast(Kind, self.kinds[0]), cast(Kind, self.kinds[1]))

    def log_weight(self, source: Text, target: Text) -> float:
        """The log of the unnormalized weight that the log-linear part gives a pair."""
        return self._require_fit()[0].unnormalized_log_weight(source, target)

    def save(self, path: StrPath) -> None:
        self._require_fit()
        save_model(path, _KIND, *self.__getstate__())

    @classmethod
    def load(cls, path: StrPath) -> Self:
        state = load_model(path, _KIND)
        factor = cls()
        with reading_model(path):
            factor.__setstate__(state)
        return factor

    def __getstate__(self) -> tuple[dict[str, Any], Arrays]:
        arrays = learned_arrays(self._fitted[0]) if self._fitted else {}
        return {"data": self._data.to_json(), "seed": self._seed}, arrays

    def __setstate__(self, state: tuple[dict[str, Any], Arrays]) -> None:
        meta, arrays = state
        self._data, self._fitted = EditData.from_json(meta["data"]), None
        self._seed, self._threads = meta["seed"], thread_count(None)
        if arrays:
            self._adopt(self._data, self._data.restore(arrays))


def _rows(
    pairs: Iterable[Sequence[Text]], weights: Iterable[float] | None, seed: int
) -> list[EditRow]:
    listed = list(pairs.items() if isinstance(pairs, Mapping) else pairs)
    for pair in listed:
        if isinstance(pair, str | bytes) or not isinstance(pair, Sequence) or len(pair) != 2:
            raise InputError(f"expected a pair (input, output), not {pair!r}")
    if not listed:
        raise InputError("an EditFactor needs at least one pair to learn from")
    given = [1.0] * len(listed) if weights is None else list(weights)
    counts = np.array([w if isinstance(w, Real) else math.nan for w in given], dtype=float)
    if len(counts) != len(listed) or not (np.isfinite(counts) & (counts > 0)).all():
        raise InputError("give one positive, finite weight for each pair")
    # Pairs with one input are one item, or each would be the others' perfect analogue.
    inputs = list(dict.fromkeys(pair[0] for pair in listed if _core.kind_of(pair[0])))
    items = dict(
        zip(inputs, np.random.default_rng(seed).permutation(len(inputs)).tolist(), strict=True)
    )
    return [
        EditRow((0, 1), tuple(pair), items[pair[0]], count)
        for pair, count in zip(listed, counts.tolist(), strict=True)
    ]


def _kinds(rows: Sequence[EditRow]) -> tuple[Kind, Kind]:
    inputs, outputs = ({_core.kind_of(row.forms[side]) for row in rows} for side in (0, 1))
    if len(inputs) > 1 or len(outputs) > 1:
        raise InputError("the inputs must be all str, all bytes or all tuples, and so the outputs")
    return inputs.pop(), outputs.pop()
