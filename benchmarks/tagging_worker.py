"""Trains or applies one tagger in a process of its own, and writes its figures as JSON.

usage: tagging_worker.py crfsuite|stringbp train|tag|apply TEMPLATES.json DATA MODEL FIGURES.json

Both libraries get the same lists of features, a sequence at a time. `train` and `tag` leave the
making of those out of their seconds. `apply` is a whole command: it reads, tags and writes.
"""

import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

Sentence = list[list[str]]
PADDING = 2


def read_sentences(path: str) -> Iterator[Sentence]:
    rows: Sentence = []
    with Path(path).open(encoding="utf-8") as file:
        for line in file:
            if cells := line.split():
                rows.append(cells)
            elif rows:
                yield rows
                rows = []
    if rows:
        yield rows


class Features:
    """A template is a list of cells: a distance, a column, and the two ends of a slice."""

    def __init__(self, path: str) -> None:
        self.templates = json.loads(Path(path).read_text())
        self.seconds = 0.0

    def of(self, rows: Sentence) -> list[tuple[str, ...]]:
        edge = [""] * PADDING
        columns = [[*edge, *column, *edge] for column in zip(*rows, strict=True)]
        made = []
        for number, cells in enumerate(self.templates):
            parts = [[str(number)] * len(rows)]
            for distance, column, begin, end in cells:
                texts = columns[column][PADDING + distance :]
                parts.append([text[begin:end] for text in texts] if begin or end else texts)
            made.append(map(" ".join, zip(*parts, strict=False)))
        return list(zip(*made, strict=True))

    def stream(self, path: str) -> Iterator[tuple[list[tuple[str, ...]], list[str]]]:
        """Yields each sentence's features and labels, and counts the seconds that they take."""
        start = time.perf_counter()
        for rows in read_sentences(path):
            example = self.of(rows), [row[-1] for row in rows]
            self.seconds += time.perf_counter() - start
            yield example
            start = time.perf_counter()


def train_crfsuite(features: Features, data: str, model: str) -> dict[str, object]:
    import pycrfsuite

    start = time.perf_counter()
    trainer = pycrfsuite.Trainer("lbfgs", {"c2": 1.0}, verbose=False)
    for tokens, labels in features.stream(data):
        trainer.append(tokens, labels)
    trainer.train(model)
    return {
        "seconds": time.perf_counter() - start - features.seconds,
        "losses": [iteration["loss"] for iteration in trainer.logparser.iterations],
    }


def train_stringbp(features: Features, data: str, model: str) -> dict[str, object]:
    from stringbp.tagging import CRF

    labels = [[sys.intern(row[-1]) for row in rows] for rows in read_sentences(data)]
    start = time.perf_counter()
    tagger = CRF(c2=1.0).fit((tokens for tokens, _ in features.stream(data)), labels)
    tagger.save(model)
    return {
        "seconds": time.perf_counter() - start - features.seconds,
        "losses": [iteration.loss for iteration in tagger.history_],
        "times": [iteration.seconds for iteration in tagger.history_],
    }


def tag(library: str, features: Features, data: str, model: str) -> dict[str, object]:
    if library == "crfsuite":
        tagger = open_crfsuite(model)

        def predict(sequences):
            return list(map(tagger.tag, sequences))
    else:
        from stringbp.tagging import Tagger

        predict = Tagger.load(model).predict
    sequences = [tokens for tokens, _ in features.stream(data)]
    times = []
    for _ in range(3):
        start = time.perf_counter()
        labels = predict(sequences)
        times.append(time.perf_counter() - start)
    return {"seconds": min(times), "labels": labels}


def open_crfsuite(model: str):
    import pycrfsuite

    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    return tagger


def apply_crfsuite(features: Features, data: str, model: str) -> dict[str, object]:
    tagger = open_crfsuite(model)
    for rows in read_sentences(data):
        pairs = zip(rows, tagger.tag(features.of(rows)), strict=True)
        print("".join(f"{' '.join(row)} {label}\n" for row, label in pairs))
    return {}


def main(library: str, action: str, templates: str, data: str, model: str, figures: str) -> None:
    arguments = Features(templates), data, model
    if action == "tag":
        result = tag(library, *arguments)
    elif action == "apply":
        result = apply_crfsuite(*arguments)
    else:
        result = (train_crfsuite if library == "crfsuite" else train_stringbp)(*arguments)
    Path(figures).write_text(json.dumps(result))


if __name__ == "__main__":
    main(*sys.argv[1:])
