"""The trainable edit factor."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Self, cast

from stringbp import _core
from stringbp._core import Machine, StringList
from stringbp.automata import Text, Transducer
from stringbp.automata.acceptor import require_count
from stringbp.automata.weights import Floats
from stringbp.errors import InputError
from stringbp.factors.base import Job
from stringbp.factors.conditional import Conditional, State
from stringbp.factors.edit_data import NO_PAIRS, EditData, learned_arrays
from stringbp.factors.edit_training import EditTrainer
from stringbp.factors.scorers import PairScorer, Request
from stringbp.factors.templates import DEFAULT_TEMPLATES, LOCAL_TEMPLATES, parse_template
from stringbp.threads import thread_count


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


class EditFactor(ChannelFactor, Conditional):
    """Learns p(output | input) from pairs of strings, summed over their alignments.

    It mixes a conditional log-linear transducer (after Dreyer, Smith and Eisner 2008) with
    whole-word analogy, and copies symbols that it has never seen.

    Args:
        templates: What the transducer's scores look at; see docs/edit-factor.md.
        classes: Views of symbols for the templates to use: for each name, a list of classes, such
            as `{"harmony": ["aou", "äöy"]}`.
        analogy: Whether to mix in analogy.
    """

    MODEL_KIND = "edit-factor"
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
        self._data = EditData(NO_PAIRS.tags, [], tuple(templates), dict(classes or {}), analogy)
        self._seed, self._threads = seed, thread_count(threads)
        self._fitted: tuple[_core.EditModel, _core.EditChannel] | None = None

    def fit(self, pairs: Iterable[Sequence[Text]], weights: Iterable[float] | None = None) -> Self:
        data = self._data.with_pairs(pairs, weights, self._seed)
        # The opposite direction only proposes, so it needs less training.
        lesson = EditTrainer(data, [0.25, 1.0], set(), False, self._seed)
        self._adopt(data, lesson.train(self._threads).fold_model())
        return self

    def _adopt(self, data: EditData, model: _core.EditModel) -> None:
        self._data, self.kinds = data, data.pair_kinds()
        self._fitted = model, _core.EditChannel(model, 0, 1)

    def _require_fit(self) -> tuple[_core.EditModel, _core.EditChannel]:
        if self._fitted is None:
            raise self._not_fitted()
        return self._fitted

    @property
    def channel(self) -> _core.EditChannel:  # type: ignore[override]
        return self._require_fit()[1]

    def _machine(self, inputs: StringList) -> Machine:
        return self.channel.send(inputs)

    def to_transducer(self) -> Transducer:
        """The log-linear part, unnormalized, over the symbols seen in training.

        All templates must be local, as `LOCAL_TEMPLATES` are.
        """
        machine = self._require_fit()[0].transducer()
        return Transducer(machine, self._kind(0), self._kind(1))

    def log_weight(self, source: Text, target: Text) -> float:
        """The log of the unnormalized weight that the log-linear part gives a pair."""
        return self._require_fit()[0].unnormalized_log_weight(source, target)

    def __getstate__(self) -> State:
        arrays = learned_arrays(self._fitted[0]) if self._fitted else {}
        return {"data": self._data.to_json(), "seed": self._seed}, arrays

    def __setstate__(self, state: State) -> None:
        meta, arrays = state
        self._data, self._fitted = EditData.from_json(meta["data"]), None
        require_count("seed", meta["seed"], least=0)
        self._seed, self._threads = meta["seed"], thread_count(None)
        if arrays:
            self._adopt(self._data, self._data.restore(arrays))
