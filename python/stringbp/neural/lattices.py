"""Edit lattices whose arcs any PyTorch encoder can score."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor

from stringbp import _core
from stringbp.automata import Acceptor, Kind, Text
from stringbp.automata.acceptor import Ranking, require_count
from stringbp.automata.weights import Floats
from stringbp.errors import InputError
from stringbp.factors.edit_data import NO_PAIRS
from stringbp.neural.autograd import forward_backward
from stringbp.neural.vocabulary import NO_FOLD, Example, NetworkVocabulary, Query, exact_texts
from stringbp.threads import thread_count


class EditLattices:
    """The lattices of a batch of inputs, from `Rewrites.lattices`.

    Each position of an input, its two marks included, takes one *option*: a rewrite that keeps or
    drops the symbol and then inserts a string. An *arc* is an option after some last symbol
    written. All attributes are tensors of numbers.

    Attributes:
        symbols: A row for each input: 1, its symbols, 2, and then 0s. An unseen symbol is 3.
        option_input, option_position: Where in `symbols` each option is.
        option_rewrite: Its rewrite. Rewrite 0 copies, whatever the symbol.
        option_first: The first symbol that it writes, or 0.
        arc_option, arc_previous: Each arc's option, and the last symbol written before it.
    """

    def __init__(
        self,
        vocabulary: NetworkVocabulary,
        queries: Sequence[Query],
        fold: int = NO_FOLD,
        device: torch.device | str = "cpu",
        kind: Kind | None = None,
    ) -> None:
        """Outputs are checked against their `kind`, if it is given."""
        self.core = _core.LatticeBatch(vocabulary.core, queries, fold)
        self.symbols = vocabulary.symbols([query.text for query in queries]).to(device)
        *layout, first_arc = (torch.from_numpy(part).to(device) for part in self.core.layout())
        self.option_input, self.option_position, self.option_rewrite = layout[:3]
        self.option_first, self.arc_option, self.arc_previous = layout[3:]
        self._arc_counts, self._kind = first_arc.diff(), kind

    def written(self) -> list[Text]:
        """What each option writes."""
        nothing = () if self._kind == "token" else ""
        return [text or nothing for text in self.core.written()]

    def log_prob(self, scores: Tensor, outputs: Sequence[Text], threads: int | None = 1) -> Tensor:
        """log p(output | input) for each input, given a log weight for each arc.

        It sums over alignments, and is differentiable once. An output that the lattice cannot
        write gets -inf, and adds nothing to the gradient.
        """
        outputs = _of_kind(outputs, self._kind) if self._kind else outputs
        if len(outputs) != len(self.symbols):
            raise InputError(f"there are {len(outputs)} outputs for {len(self.symbols)} inputs")
        return forward_backward(
            scores, self._arc_counts, partial(self._kernel, outputs, thread_count(threads))
        )

    def _kernel(
        self, outputs: Sequence[Text], threads: int, scores: Floats
    ) -> tuple[Floats, Floats]:
        return self.core.log_likelihoods(scores, outputs, threads)

    def best(self, scores: Tensor, n: int = 1) -> list[Ranking]:
        """About the n likeliest outputs of each input, by a beam search.

        Their probabilities leave out any alignments that fell off the beam.
        """
        require_count("n", n)
        arcs, kind = scores.detach().to("cpu", torch.float64).numpy(), self._kind or "char"
        return [Acceptor(strings, kind).best(n) for strings in self.core.likely(arcs, n, 0.0)]


class Rewrites:
    """The rewrites that `(input, output)` pairs show, and the contexts that offer each.

    Attributes:
        symbol_count, rewrite_count: The sizes that embeddings of symbols and rewrites need.
    """

    def __init__(self, pairs: Iterable[Sequence[Text]], threads: int | None = None) -> None:
        data = NO_PAIRS.with_pairs(pairs, None, 0)
        order = np.random.default_rng(0).permutation(len(data.rows)).tolist()
        examples = [Example(row, 0, 1) for row in order]
        self._vocabulary = NetworkVocabulary.learn(data, examples, thread_count(threads))
        self._kinds = data.pair_kinds()
        self.symbol_count = self._vocabulary.core.symbol_count
        self.rewrite_count = len(self._vocabulary.core.rewrite_features())

    def symbols(self, texts: Sequence[Text]) -> Tensor:
        """The texts as numbers, as in `EditLattices.symbols`."""
        return self._vocabulary.symbols(texts)

    def lattices(self, inputs: Iterable[Text], device: torch.device | str = "cpu") -> EditLattices:
        """The edit lattices of a batch of inputs, as tensors on that device."""
        queries = [Query(0, 1, text) for text in _of_kind(inputs, self._kinds[0])]
        return EditLattices(self._vocabulary, queries, device=device, kind=self._kinds[1])


def _of_kind(texts: Iterable[Text], kind: Kind) -> list[Text]:
    if isinstance(texts, str | bytes):
        raise InputError(f"expected a list of strings, not the one string {texts!r}")
    return [
        text if _core.kind_of(text) == kind else exact_texts(_core.singleton(text, kind))[0]
        for text in texts
    ]
