"""Multiple alignment beside LingPy, on gold alignments and on rows of growing width."""

import logging
import random
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from time import process_time

from benchmarks.gold_alignments import Gold, Layout, as_table, by_family, read_halves, score
from benchmarks.runs import Settings
from stringbp import Table, align

Aligner = Callable[[Sequence[Gold]], list[Layout]]


def together(golds: Sequence[Gold], plain: bool = False) -> list[Layout]:
    rows = align(as_table(golds), jobs=1, plain=plain)
    return [[form.symbols for form in row] for row in rows]


def one_by_one(golds: Sequence[Gold]) -> list[Layout]:
    return [layout for gold in golds for layout in together([gold])]


def without_features(golds: Sequence[Gold]) -> list[Layout]:
    """Renames every symbol, which makes the words those of an unknown alphabet."""
    return together(
        [g._replace(layout=[[s and f"<{s}>" for s in line] for line in g.layout]) for g in golds]
    )


def lingpy(method: str, refine: bool = False) -> Aligner:
    """Sound-class alignment. It gets the gold tokens, and merges equal sequences by itself."""
    logging.disable(logging.WARNING)  # It logs at length, on import too.
    from lingpy import Multiple

    def align_one(gold: Gold) -> Layout:
        multiple = Multiple([list(word) for word in gold.words])
        getattr(multiple, method)()
        if refine:
            multiple.iterate_similar_gap_sites()
            multiple.iterate_clusters(0.5)
            multiple.iterate_orphans()
        return [[None if s == "-" else s for s in line] for line in multiple.alm_matrix]

    return lambda golds: [*map(align_one, golds)]


def run(settings: Settings) -> None:
    aligners: dict[str, Aligner] = {
        "align, a table a family": together,
        "align, a table a row": one_by_one,
        "align, unknown alphabet": without_features,
        "align --plain": lambda golds: together(golds, plain=True),
    }
    if find_spec("lingpy"):
        aligners["LingPy lib_align"] = lingpy("lib_align")
        aligners["LingPy lib_align, refined"] = lingpy("lib_align", refine=True)
        aligners["LingPy prog_align"] = lingpy("prog_align")
    else:
        print("LingPy is missing")
    fitted, held_out = read_halves(settings.data / "alignments")
    print(f"{len(held_out)} alignments; the weights are fitted to {len(fitted)} others")
    print(f"{'':28}{'mean F':>8}{'pooled F':>10}{'wholly right':>14}{'processor s':>13}")
    families = by_family(held_out)
    for name, aligner in aligners.items():
        start = process_time()
        layouts = [layout for family in families for layout in aligner(family)]
        seconds = process_time() - start
        mean, pooled, whole = score([gold for family in families for gold in family], layouts)
        print(f"{name:28}{mean:8.2f}{pooled:10.2f}{whole:14.1f}{seconds:13.2f}", flush=True)
    _scaling()


def _scaling() -> None:
    """Twenty rows of variants of a word of ten sounds, a third of them changed or lost."""
    rng = random.Random(0)
    pools = ["ptkbdgmnlrsf", "aeiou"] * 5
    print(f"\n{'columns':>8}{'processor s':>13}")
    for columns in (30, 300, 1000):
        rows = []
        for _ in range(20):
            root = [(rng.choice(pool), pool) for pool in pools]
            variants = (
                "".join(s if rng.random() < 2 / 3 else rng.choice([*pool, ""]) for s, pool in root)
                for _ in range(columns)
            )
            rows.append({f"c{i}": variant for i, variant in enumerate(variants)})
        table = Table.from_records(rows)
        start = process_time()
        align(table, jobs=1)
        print(f"{columns:8}{process_time() - start:13.2f}")
