"""The neural factors: their accuracy, their learning curves, paradigm trees, and products."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from statistics import fmean
from time import perf_counter

import stringbp as sbp
from benchmarks.runs import Settings, complete, print_header, print_results
from benchmarks.sounds import fill_column
from benchmarks.tables import run_fold, run_pair_tasks

_CURVE_SIZES = (50, 100, 200, 300, 500)
_TREE_LANGUAGES = ("arabic", "german", "latin", "russian", "spanish")
_PRODUCTS = ("edit", "bilstm", "seq2seq", "edit,bilstm", "edit,seq2seq")


def bilstm(settings: Settings) -> None:
    run_pair_tasks(settings, "celex", "--factor", "bilstm")
    run_pair_tasks(settings, "lemmas", "--factor", "bilstm", folds=(0,))


def learning_curve(settings: Settings) -> None:
    """Each factor alone, on the first pairs of fold 0 of `celex`. `--keep` keeps the plot."""
    data = settings.data / "celex"
    tasks = settings.chosen(path.name for path in data.iterdir() if path.is_dir())
    designs = {"edit": sbp.EditFactor, "bilstm": sbp.BiLSTMFactor, "seq2seq": sbp.Seq2SeqFactor}
    print(f"{'pairs':10}{''.join(f'{size:8}' for size in _CURVE_SIZES)}{'seconds':>9}")
    curves = {}
    for name, design in designs.items():
        points = [[_alone(design(), data / task, n) for task in tasks] for n in _CURVE_SIZES]
        curves[name] = [fmean(accuracy for accuracy, _ in runs) for runs in points]
        seconds = fmean(seconds for _, seconds in points[-1])
        print(f"{name:10}{''.join(f'{a:8.1f}' for a in curves[name])}{seconds:9.1f}", flush=True)
    with settings.folder("learning-curve") as folder:
        _plot(curves, folder / "learning-curve.png")


def _alone(factor: sbp.Factor, task: Path, size: int) -> tuple[float, float]:
    """The factor's accuracy, and its seconds to train."""
    train, dev = (
        [(row["input"], row["output"]) for row in sbp.Table.read(task / name).to_records()]
        for name in ("0-train.tsv", "0-dev.tsv")
    )
    start = perf_counter()
    factor.fit(train[:size])
    seconds, graphs = perf_counter() - start, [sbp.FactorGraph() for _ in dev]
    for graph, (source, _) in zip(graphs, dev, strict=True):
        graph.add_factor(factor, "input", "output")
        graph.observe("input", source)
    guesses = (beliefs["output"].best()[0][0] for beliefs in sbp.infer_many(graphs, k=5))
    return 100 * fmean(guess == y for guess, (_, y) in zip(guesses, dev, strict=True)), seconds


def _plot(curves: dict[str, list[float]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5.5, 3.2), layout="constrained")
    axes = figure.subplots()
    for (name, accuracies), marker in zip(curves.items(), "osD", strict=True):
        axes.plot(_CURVE_SIZES, accuracies, marker=marker, label=name)
    axes.set(xlabel="Training pairs", ylabel="Accuracy on celex, %", xticks=_CURVE_SIZES)
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=110)


def paradigm_trees(settings: Settings) -> None:
    """The comparison of Cotterell, Sylak-Glassman and Kirov (2017), with 200 training tables."""
    print(f"{'':26}{'annealing':>10}{'seconds':>9}{'BP':>7}{'seconds':>9}{'training':>10}")
    means: dict[str, list[list[float]]] = {"star": [], "tree": [], "default model": []}
    for language in settings.chosen(_TREE_LANGUAGES):
        given, train, gold = (
            sbp.Table.read(settings.data / "conll2017" / f"{language}-{part}")
            for part in ("covered-dev", "train-high", "uncovered-dev")
        )
        models = {graph: sbp.TableModel(graph, factor="seq2seq") for graph in ("star", "tree")}
        if language == "latin":
            parts = list(_principal_parts(sorted({*given.columns, *train.columns})))
            models["principal parts"] = sbp.TableModel(parts, factor="seq2seq")
        for name, model in (models | {"edit model": sbp.TableModel(effort="low")}).items():
            start = perf_counter()
            model.fit(given, train)
            training, figures = perf_counter() - start, []
            for inference in ("anneal", "bp"):
                start = perf_counter()
                guess = model.complete(given, inference=inference)
                figures += [100 * sbp.evaluate(gold, guess, given).accuracy, perf_counter() - start]
            _print_tree(f"{language}, {name}", [*figures, training])
            means.get(name, []).append([*figures, training])
    for name, rows in means.items():
        _print_tree(f"mean, {name}", [fmean(column) for column in zip(*rows, strict=True)])


def _print_tree(label: str, figures: Sequence[float]) -> None:
    fields = (f"{x:{width}.1f}" for x, width in zip(figures, (10, 9, 7, 9, 10), strict=False))
    print(f"{label:26}{''.join(fields)}", flush=True)


def _principal_parts(columns: Sequence[str]) -> Iterator[tuple[str, str]]:
    """A Latin school grammar's tree: the lemma gives the principal parts, and they the rest."""

    def column(*features: str) -> str:
        return next(name for name in columns if sorted(name.split(";")) == sorted(features))

    noun, adjective = column("N", "GEN", "SG"), column("ADJ", "GEN", "NEUT", "SG")
    infinitive, perfect = column("V", "NFIN"), column("V", "IND", "PST", "1", "SG", "PFV")
    for name in columns:
        tags = set(name.split(";"))
        if tags & {"N", "ADJ"}:
            is_like_lemma = "SG" in tags and tags & {"NOM", "VOC"} and not tags & {"FEM", "NEUT"}
            parent = "lemma" if is_like_lemma else noun if "N" in tags else adjective
        else:
            parent = perfect if tags & {"PRF", "PFV"} else infinitive
        if name != "lemma":
            yield "lemma" if name == parent else parent, name


def products(settings: Settings) -> None:
    """Each factor alone and in products, on tasks of three sorts."""
    data = settings.data
    print_header()
    for factor in _PRODUCTS:
        results = []
        for task in sorted(path for path in (data / "celex").iterdir() if path.is_dir()):
            with settings.folder(f"products/{task.name}-{factor}") as folder:
                results.append(run_fold(task, 0, folder, "--factor", factor))
        print_results(f"celex, fold 0: {factor}", *results)
    for size, factor in product(settings.sizes, _PRODUCTS):
        results = []
        for language in settings.languages or ("arabic", "russian"):
            given, train, gold = (
                data / "conll2017" / f"{language}-{part}"
                for part in ("covered-dev", f"train-{size}", "uncovered-dev")
            )
            with settings.folder(f"products/{language}-{size}-{factor}") as folder:
                results.append(complete(given, gold, folder, "--train", train, "--factor", factor))
        print_results(f"conll2017, {size}: {factor}", *results)
    for factor in _PRODUCTS:
        runs = []
        for language in ("fre", "kor"):
            gold = data / "g2p" / f"{language}_dev.tsv"
            train = data / "g2p" / f"{language}_train.tsv"
            with settings.folder(f"products/{language}-{factor}") as folder:
                runs.append(
                    fill_column(
                        gold, "output", folder, train, "--factor", factor, segmented="output"
                    )
                )
        accuracy, seconds = fmean(r.accuracy for r in runs), sum(r.cost.seconds for r in runs)
        print(f"{f'g2p: {factor}':36}{100 * accuracy:9.2f}{seconds:9.1f}", flush=True)
