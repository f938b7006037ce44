"""Match with, and distance to, lists of known names (Sarawagi and Cohen 2004)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from stringbp import _core
from stringbp.tagging.arrays import AnyArray, Ids, np
from stringbp.tagging.chunks import OUTSIDE, find_chunks
from stringbp.tagging.sequences import Labelling, owners
from stringbp.tagging.templates import normalized

_LEAST_SIMILARITY = 0.5
_BLOCK_CELLS = 2**21
_NOBODY = -1


def lookup_key(text: str) -> str:
    """Ignores case, and the punctuation around words."""
    words = normalized(text).lower().split()
    return " ".join(word.strip(".,;:!?()[]\"'") or word for word in words)


@dataclass(frozen=True)
class Dictionary:
    """Maps each entry to the one training sequence that it came from, or to -1.

    A sequence never sees its own entries. If it did, a dictionary made from the training data would
    look infallible, and the model would learn nothing else.
    """

    entries: Mapping[str, int]

    @staticmethod
    def of(texts: Iterable[str]) -> "Dictionary":
        return Dictionary._merged((lookup_key(text), _NOBODY) for text in texts)

    @staticmethod
    def _merged(sourced: Iterable[tuple[str, int]]) -> "Dictionary":
        entries: dict[str, int] = {}
        for entry, source in sourced:
            if entry and entries.setdefault(entry, source) != source:
                entries[entry] = _NOBODY
        return Dictionary(dict(sorted(entries.items())))

    def words(self) -> "Dictionary":
        pairs = self.entries.items()
        return self._merged((word, source) for entry, source in pairs for word in entry.split())

    def similarities(self, keys: Sequence[str], ids: Ids, readers: Ids, threads: int) -> AnyArray:
        """For each `keys[ids[i]]`, 1 less its relative edit distance to the nearest entry that
        sequence `readers[i]` may see; 0 if that is below a half, or if `ids[i]` is -1."""
        from rapidfuzz.distance.Levenshtein import normalized_similarity
        from rapidfuzz.process import cdist

        entries, sources = list(self.entries), np.array(list(self.entries.values()))
        best, runner_up = np.zeros((2, len(keys) + 1), dtype=np.float32)
        source_of_best = np.full(len(keys) + 1, _NOBODY)
        step = _BLOCK_CELLS // max(len(entries), 1) + 1
        for begin in range(0, len(keys) if entries else 0, step):
            block = slice(begin, min(begin + step, len(keys)))
            table = cdist(
                keys[block],
                entries,
                scorer=normalized_similarity,
                score_cutoff=_LEAST_SIMILARITY,
                workers=threads,
            )
            best[block], source_of_best[block] = table.max(axis=1), sources[table.argmax(axis=1)]
            if sources.max() > _NOBODY:
                runner_up[block] = (table * (sources != source_of_best[block, None])).max(axis=1)
        return np.where(source_of_best[ids] == readers, runner_up[ids], best[ids])


def from_chunks(words: _core.Column, labelling: Labelling) -> dict[str, Dictionary]:
    """A dictionary for each kind of chunk in the training data."""
    cuts, kinds, kind_ids = find_chunks(labelling)
    keys = np.array(list(map(lookup_key, words.texts())), dtype=object)[words.ids()]
    sources = owners(labelling.offsets)
    return {
        f"training {kind.removeprefix('-')}": Dictionary._merged(
            (" ".join(keys[cuts[i] : cuts[i + 1]]), int(sources[cuts[i]]))
            for i in np.flatnonzero(kind_ids == number)
        )
        for number, kind in enumerate(kinds)
        if kind != OUTSIDE
    }
