"""What all taggers share: the course of training, inference, and model files."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from importlib import import_module
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, ClassVar, Self

from stringbp import _core
from stringbp.errors import InputError
from stringbp.storage import StrPath, checked, load_model_views, reading_model, save_model
from stringbp.tagging import dictionaries, templates
from stringbp.tagging.arrays import Floats, np
from stringbp.tagging.coding import Coding
from stringbp.tagging.dictionaries import Dictionary
from stringbp.tagging.features import Examples, Extractor, reusable
from stringbp.tagging.objective import Structure, TrainingData
from stringbp.tagging.optimizers import Iteration
from stringbp.tagging.scores import evaluate
from stringbp.tagging.sequences import (
    Columns,
    Inputs,
    Labelling,
    Labels,
    TokenError,
    offsets_of,
    owners,
    split,
)
from stringbp.tagging.trained import Trained, without_zeros
from stringbp.threads import thread_count

if TYPE_CHECKING:
    from stringbp.automata import Acceptor
    from stringbp.factors.base import Factor

Progress = Callable[[Iteration], object]

_MAX_LABELS = 5000

MODELS: dict[str, type["Tagger"]] = {}
"""Each kind of tagger, by its name in model files. Defining the class adds it."""


@dataclass(kw_only=True, eq=False)
class Tagger(ABC):
    """Gives each token of a sequence a label. Its interface follows sklearn-crfsuite's.

    Attributes:
        templates: `None` if each token is a dict or a list of features. Otherwise each is a word or
            a tuple of columns, and this is a list of templates or `"default"`.
        dictionaries: Lists of names, by title, for features that compare the text with them.
        training_dictionary: Whether to list each kind of chunk in the training data too.
        word_key: The feature that holds a token's word, if tokens are dicts. Dictionaries and the
            text of a segment need it.
        jobs: How many threads to use, by default one a core. Results do not depend on it.
    """

    templates: Sequence[str] | None = None
    dictionaries: Mapping[str, Iterable[str]] | None = None
    training_dictionary: bool = False
    word_key: str | None = None
    jobs: int | None = None

    _NAME: ClassVar[str]
    _IS_LOCAL: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if "_NAME" in vars(cls):
            MODELS[cls._NAME] = cls

    def __post_init__(self) -> None:
        self._trained: Trained | None = None
        self.history_: list[Iteration] = []
        self.notes: dict[str, Any] = {}
        """Anything that JSON can hold, to be saved with the model."""

    # Training

    def fit(self, x: Inputs, y: Labels, progress: Progress | None = None) -> Self:
        """Learns from sequences and their labels.

        `history_` then lists an `Iteration` for each iteration. `progress` is called with each as
        it ends.
        """
        self._check_options()
        labelling = Labelling.of(y)
        if not len(labelling.ids):
            raise InputError("there are no labelled tokens to learn from")
        if len(labelling.names) > _MAX_LABELS:
            raise InputError(
                f"there are {len(labelling.names):,} labels, and the most is {_MAX_LABELS:,}; "
                "check that the labels are not the words"
            )
        labelling = labelling.renumbered(sorted(labelling.names))
        coding = self._coding(labelling)
        steps, possible = coding.encode(labelling)
        if not possible.all():
            token = int(possible.argmin())
            raise TokenError(
                token,
                labelling.offsets,
                f"the label {labelling.names[labelling.ids[token]]!r} is out of place; "
                "use one scheme throughout, such as BIO, where each chunk begins with B-",
            )
        if self.templates is not None:
            x = Columns.of(x)
            labelling.require_offsets(x.offsets)
        elif self.training_dictionary:
            x = reusable(x)
        extractor, names = self._extractor(x, labelling, coding), _core.Vocabulary()
        examples = extractor.read(x, names, thread_count(self.jobs), training=True)
        labelling.require_offsets(examples.offsets)
        structure, weights = self._estimate(
            TrainingData(examples, len(names), coding, steps), progress
        )
        names, structure, weights = without_zeros(names, structure, weights)
        self._trained = Trained(extractor, names, coding, structure, weights, self._IS_LOCAL)
        return self

    def _check_options(self) -> None:
        if isinstance(self.templates, str) and self.templates != "default":
            raise InputError(f"templates must be a list, 'default' or None, not {self.templates!r}")
        if (
            self.dictionaries or self.training_dictionary
        ) and self.templates is self.word_key is None:
            raise InputError("dictionaries need word_key, to name the feature that holds the word")
        if any(isinstance(texts, str) for texts in (self.dictionaries or {}).values()):
            raise InputError("each of the dictionaries must be a list of entries, not one str")

    def _require(self, name: str, least: int, whole: bool = False) -> None:
        value = getattr(self, name)
        if not (isinstance(value, Integral if whole else Real) and least <= float(value) < 2**31):
            kind = "a whole number" if whole else "a number"
            raise InputError(f"{name} must be {kind} from {least}, not {value!r}")

    def _coding(self, labelling: Labelling) -> Coding:
        return Coding(labelling.names, "tokens")

    def _default_templates(self, width: int) -> list[str]:
        return templates.default_templates(width)

    def _extractor(self, x: Inputs, labelling: Labelling, coding: Coding) -> Extractor:
        chosen, width = self.templates, len(x.columns) if isinstance(x, Columns) else 0
        if chosen is not None:
            chosen = (
                self._default_templates(width)
                if chosen == "default"
                else list(dict.fromkeys(chosen))
            )
            for template in chosen:
                if any(cell.column >= width for cell in templates.parse(template)):
                    raise InputError(
                        f"the template {template!r} reads a column that the tokens lack; "
                        f"without the label, theirs are numbered 0 to {width - 1}"
                    )
        known = {name: Dictionary.of(texts) for name, texts in (self.dictionaries or {}).items()}
        extractor = Extractor(chosen, width, self.word_key, coding.max_length, known)
        if self.training_dictionary:
            known = known | dictionaries.from_chunks(extractor.words(x), labelling)
        return replace(extractor, dictionaries=known)

    @abstractmethod
    def _estimate(
        self, data: TrainingData, progress: Progress | None
    ) -> tuple[Structure, Floats]: ...

    # Inference. Features that training never saw are ignored.

    def predict(self, x: Inputs) -> list[list[str]]:
        """The most probable labels for each sequence."""
        return self.labelling(x).to_lists()

    def predict_single(self, tokens: Iterable[Any]) -> list[str]:
        """`predict` for one sequence."""
        return self.predict([tokens])[0]

    def labelling(self, x: Inputs) -> Labelling:
        """`predict`, as flat arrays."""
        examples, coding = self._read(x), self.trained.coding
        steps, _, _ = self.trained.model.decode(examples.corpus, 1, False, thread_count(self.jobs))
        return Labelling(coding.labels, coding.decode(steps), examples.raw_offsets)

    def predict_nbest(self, x: Inputs, n: int) -> list[list[tuple[list[str], float]]]:
        """For each sequence, its n most probable labellings with their probabilities."""
        if not (isinstance(n, Integral) and 1 <= n < 2**31):
            raise InputError(f"n must be a whole number from 1, not {n!r}")
        examples, coding = self._read(x), self.trained.coding
        steps, scores, counts = self.trained.model.decode(
            examples.corpus, n, True, thread_count(self.jobs)
        )
        offsets = offsets_of(np.diff(examples.offsets).repeat(np.asarray(counts)))
        paths = Labelling(coding.labels, coding.decode(steps), offsets).to_lists()
        return split(
            list(zip(paths, np.exp(scores).tolist(), strict=True)), offsets_of(np.asarray(counts))
        )

    def marginals(self, x: Inputs) -> list[Floats]:
        """For each sequence, a row for each token and a column for each of `classes_`."""
        examples, coding = self._read(x), self.trained.coding
        table = self.trained.model.marginals(
            examples.corpus, coding.spelling, len(coding.labels), thread_count(self.jobs)
        )
        return np.split(table, examples.offsets[1:])[:-1]

    def predict_marginals(self, x: Inputs) -> list[list[dict[str, float]]]:
        """`marginals`, with a dict for each token."""
        labels = self.classes_
        return [
            [dict(zip(labels, row, strict=True)) for row in table.tolist()]
            for table in self.marginals(x)
        ]

    def predict_marginals_single(self, tokens: Iterable[Any]) -> list[dict[str, float]]:
        """`predict_marginals` for one sequence."""
        return self.predict_marginals([tokens])[0]

    def log_probability(self, x: Inputs, y: Labels) -> Floats:
        """For each sequence, log p(labels | tokens); `-inf` for unknown or misplaced labels."""
        examples, labelling = self._read(x), Labelling.of(y)
        labelling.require_offsets(examples.offsets)
        steps, possible = self.trained.coding.encode(labelling)
        results = self.trained.model.log_probabilities(
            examples.corpus, steps, thread_count(self.jobs)
        )
        results[owners(examples.offsets)[~possible]] = -np.inf
        return results

    def probability(self, x: Inputs, y: Labels) -> Floats:
        """For each sequence, p(labels | tokens)."""
        return np.exp(self.log_probability(x, y))

    def score(self, x: Inputs, y: Labels) -> float:
        """Token accuracy."""
        return evaluate(y, self.labelling(x)).accuracy

    def lattice(self, tokens: Iterable[Any]) -> "Acceptor":
        """The acceptor that gives each tuple of labels its probability for this one sequence."""
        from stringbp.tagging.lattice import build_lattice

        return build_lattice(self.trained, self._read([tokens]))

    def factor(self) -> "Factor":
        """p(labels | words), as a factor of those two variables. Both are tuples of tokens."""
        from stringbp.tagging.factor import TaggerFactor

        return TaggerFactor(self)

    def _read(self, x: Inputs) -> Examples:
        return self.trained.extractor.read(x, self.trained.names, thread_count(self.jobs))

    # What was learned

    @property
    def trained(self) -> Trained:
        if self._trained is None:
            raise NotTrainedError("the tagger has not been trained; call fit or load first")
        return self._trained

    @property
    def classes_(self) -> list[str]:
        """The labels that training showed."""
        return list(self.trained.coding.labels)

    @property
    def state_features_(self) -> dict[tuple[str, str], float]:
        """The weight of each pair of an attribute and a label, unless it is 0."""
        return self.trained.state_features()

    @property
    def transition_features_(self) -> dict[tuple[str, ...], float]:
        """The weight of each n-gram of labels, unless it is 0."""
        return self.trained.transition_features()

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments, as scikit-learn expects."""
        return {option.name: getattr(self, option.name) for option in fields(self)}

    def set_params(self, **options: Any) -> Self:
        """Changes arguments of the constructor, as scikit-learn expects."""
        if unknown := options.keys() - self.get_params().keys():
            raise InputError(f"{type(self).__name__} has no option {min(unknown)!r}")
        vars(self).update(options)
        return self

    def __sklearn_tags__(self) -> Any:
        """Lets scikit-learn's searches and cross-validation take a tagger."""
        utilities = import_module("sklearn.utils")
        return utilities.Tags(None, utilities.TargetTags(required=True))

    # Files

    def save(self, path: StrPath) -> None:
        """Writes the tagger, for `load`. It also pickles."""
        meta, arrays = self.trained.contents()
        options = {
            name: np.asarray(value).tolist()  # JSON has no place for NumPy's numbers.
            for name, value in self.get_params().items()
            if name not in ("dictionaries", "jobs")
        }
        header = {"model": self._NAME, "options": options, "notes": self.notes, **meta}
        save_model(path, "tagger", header, arrays)

    @staticmethod
    def load(path: StrPath, jobs: int | None = None) -> "Tagger":
        """Reads a tagger of any kind."""
        meta, arrays = load_model_views(path, "tagger")
        with reading_model(path):
            tagger = MODELS[meta["model"]](**meta["options"], jobs=jobs)
            tagger._trained = Trained.from_contents(meta, arrays)
            tagger.notes = checked(meta["notes"], dict[str, Any])
        return tagger


class NotTrainedError(InputError, AttributeError):
    """An AttributeError too, so that `hasattr(tagger, "classes_")` tells whether it is trained."""
