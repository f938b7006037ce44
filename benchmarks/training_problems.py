"""Tables with holes and their answers, made from public training sets alone.

The built-in coefficients are fitted to these. No development or test file is read.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.stats import zscore

from stringbp import Table
from stringbp.completion.categories import symbol_change

_SOUNDS = {"segmented": "output"}
_COGNATES = {"segmented": "all", "id": "COGID"}


@dataclass(frozen=True)
class Problem:
    """A random sample of a file's rows, some of them with cells hidden.

    Attributes:
        path: Of the file, inside the data folder.
        whole: How many rows keep all their cells.
        masked: How many more have cells hidden. Each keeps its first.
        shown: The share of their other cells that they keep.
        by_frequency: Whether those are the forms that a corpus would show, rather than a uniform
            sample. Each column gets a random frequency, and irregular rows are the frequent ones.
        reading: Options of `Table.read`.
        lists_words: Whether the model gets a list of all the words in the file's last column.
        least_cells: Rows with fewer filled cells are not drawn.
        new_columns: The share of the columns whose cells are hidden in every row.
    """

    path: str
    whole: int
    masked: int
    shown: float = 0.0
    by_frequency: bool = False
    reading: Mapping[str, Any] = field(default_factory=dict)
    lists_words: bool = False
    least_cells: int = 2
    new_columns: float = 0.0

    def tables(self, data: Path) -> tuple[Table, Table]:
        """The table with holes, and the same rows without."""
        random = np.random.default_rng(0)
        answers = self._sample(data / self.path, random)
        masked = random.permutation(len(answers.rows))[: self.masked].tolist()
        cells = [(row, name) for row in masked for name in [*answers.rows[row].forms][1:]]
        frequencies = random.normal(size=len(cells))
        if self.by_frequency:
            of_row = zscore(_irregularity(answers)) + random.normal(0, 0.5, len(answers.rows))
            of_column = {name: random.normal() for name in answers.columns}
            frequencies += [5 * (of_row[row] + of_column[name]) for row, name in cells]
        rarest = np.argsort(frequencies)[: round((1 - self.shown) * len(cells))]
        new = {name for name in answers.columns[1:] if random.random() < self.new_columns}
        in_new = [
            (index, n) for index, row in enumerate(answers.rows) for n in row.forms.keys() & new
        ]
        return answers.blanked([*(cells[place] for place in rarest), *in_new]), answers

    def _sample(self, path: Path, random: np.random.Generator) -> Table:
        table = Table.read(path, **self.reading)
        usable = [i for i, row in enumerate(table.rows) if len(row.forms) >= self.least_cells]
        rows = random.permutation(usable)[: self.whole + self.masked].tolist()
        wanted = {table.line((row, name)) for row in rows for name in table.rows[row].forms}
        if table.layout == "wide":
            wanted.add(1)
        lines = path.read_bytes().splitlines(keepends=True)
        with TemporaryDirectory() as folder:
            sample = Path(folder, path.name)
            sample.write_bytes(b"".join(lines[line - 1] for line in sorted(wanted)))
            return Table.read(sample, **self.reading)


def _irregularity(table: Table) -> list[float]:
    """For each row, the mean surprisal of the changes from its lemma to its forms."""
    changes = [
        [(name, symbol_change(row.key, forms[0])) for name, forms in row.forms.items()]
        for row in table.rows
    ]
    counts = Counter(each for row in changes for each in row)
    sizes = Counter(name for row in changes for name, _ in row)
    return [np.mean([np.log(sizes[each[0]] / counts[each]) for each in row]) for row in changes]


PARADIGMS = (
    # A few whole paradigms, and others that show a fifth of their forms.
    Problem("conll2017/albanian-train-high", 10, 15, 0.2),
    Problem("conll2017/arabic-train-high", 30, 30, 0.2),
    Problem("conll2017/dutch-train-high", 10, 60, 0.2),
    Problem("conll2017/georgian-train-high", 10, 50, 0.2),
    Problem("conll2017/hungarian-train-high", 10, 30, 0.2),
    Problem("conll2017/kurmanji-train-high", 50, 60, 0.2),
    Problem("conll2017/norwegian-nynorsk-train-high", 50, 150, 0.2),
    Problem("conll2017/norwegian-bokmal-train-high", 10, 150, 0.2),
    Problem("conll2017/polish-train-high", 10, 60, 0.2),
    Problem("conll2017/ukrainian-train-high", 10, 60, 0.2),
    Problem("conll2017/romanian-train-high", 10, 50, 0.2),
    Problem("conll2017/russian-train-high", 100, 60, 0.2),
    Problem("conll2017/slovene-train-high", 10, 50, 0.2),
)
SPARSE_PARADIGMS = (
    # No paradigm is whole.
    Problem("conll2017/lower-sorbian-train-high", 0, 120, 0.3),
    Problem("conll2017/danish-train-high", 0, 200, 0.35, by_frequency=True),
    Problem("conll2017/latvian-train-high", 0, 150, 0.25, by_frequency=True),
    Problem("conll2017/slovak-train-high", 0, 200, 0.2, by_frequency=True),
    Problem("conll2017/dutch-train-high", 0, 200, 0.25, by_frequency=True),
    Problem("conll2017/english-train-high", 0, 200, 0.4, by_frequency=True),
    # Many columns have one form or none.
    Problem("inflection2022/pol_large.train", 400, 300),
    Problem("inflection2022/evn_large.train", 200, 100),
)
PAIRS = (
    Problem("celex/2PIE-13PKE/1-train.tsv", 250, 250),
    Problem("lemmas/irish/0-train.tsv", 500, 300),
    Problem("g2p/ice_train.tsv", 800, 400, reading=_SOUNDS),
    Problem("g2p/kor_train.tsv", 2000, 400, reading=_SOUNDS),
    Problem("cmudict/train.tsv", 2000, 400, reading=_SOUNDS),
    Problem("cmudict/train.tsv", 500, 200, reading=_SOUNDS, lists_words=True),
)
COGNATES = (
    Problem("cognates/hattorijaponic/training-0.10.tsv", 100, 100, 0.7, reading=_COGNATES),
    Problem("cognates/felekesemitic/training-0.10.tsv", 60, 60, 0.7, reading=_COGNATES),
    Problem(
        "transliteration/train.tsv",
        300,
        80,
        least_cells=4,
        reading={"segmented": ["english_ipa", "japanese_ipa"]},
    ),
)
FOR_DECODER = (
    # Each is of a kind for which the default model trains one.
    Problem("inflection2022/ang_large.train", 450, 100, new_columns=0.25),
    Problem("inflection2022/ara_large.train", 550, 150, new_columns=0.25),
    Problem("inflection2022/hun_large.train", 700, 200, new_columns=0.25),
    Problem("inflection2022/kat_large.train", 400, 100, new_columns=0.25),
    Problem("inflection2022/krl_large.train", 400, 100, new_columns=0.25),
    Problem("inflection2022/non_large.train", 250, 60, new_columns=0.25),
    Problem("inflection2022/tur_large.train", 220, 50, new_columns=0.25),
    Problem("conll2017/latvian-train-high", 0, 200, 0.15, by_frequency=True),
    Problem("conll2017/polish-train-high", 0, 200, 0.15),
    Problem("conll2017/russian-train-high", 10, 50, 0.2),
    Problem("celex/2PIE-13PKE/1-train.tsv", 300, 200),
    Problem("g2p/ice_train.tsv", 800, 400, reading=_SOUNDS),
    Problem("g2p/hin_train.tsv", 800, 400, reading=_SOUNDS),
    Problem("cmudict/train.tsv", 1500, 400, reading=_SOUNDS),
    Problem("cmudict/train.tsv", 500, 200, reading=_SOUNDS, lists_words=True),
    Problem("cognates/hattorijaponic/training-0.10.tsv", 100, 100, 0.7, reading=_COGNATES),
    Problem("cognates/felekesemitic/training-0.10.tsv", 100, 60, 0.7, reading=_COGNATES),
)
PROBLEMS = (*PARADIGMS, *SPARSE_PARADIGMS, *PAIRS, *COGNATES)

FOR_ANALOGY = (
    # Small tables, since it is there that the built-in weights matter, with varied endings.
    Problem("conll2017/arabic-train-high", 0, 25, 0.15),
    Problem("conll2017/english-train-high", 150, 0),
    Problem("conll2017/dutch-train-high", 0, 150, 0.15),
    Problem("conll2017/hungarian-train-high", 0, 100, 0.05),
    Problem("conll2017/german-train-high", 0, 200, 0.3),
    Problem("conll2017/slovak-train-high", 0, 150, 0.15),
    Problem("conll2017/romanian-train-high", 0, 80, 0.15),
    Problem("conll2017/norwegian-nynorsk-train-high", 150, 0),
    Problem("conll2017/russian-train-high", 10, 0),
    Problem("conll2017/ukrainian-train-high", 0, 150, 0.15),
    Problem("inflection2022/kor_large.train", 300, 0),
)

FOR_SUSPECTS = (
    # The benchmark of mistakes scores none of these languages.
    Problem("conll2017/dutch-train-high", 80, 0),
    Problem("conll2017/russian-train-high", 80, 0),
    Problem("conll2017/latvian-train-high", 60, 0),
    Problem("conll2017/hungarian-train-high", 40, 0),
    Problem("conll2017/norwegian-nynorsk-train-high", 200, 0),
    Problem("lemmas/irish/0-train.tsv", 400, 0),
    Problem("conll2017/slovak-train-high", 200, 0),
    Problem("conll2017/ukrainian-train-high", 200, 0),
    Problem("conll2017/german-train-high", 200, 0),
)
