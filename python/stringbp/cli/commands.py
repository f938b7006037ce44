"""One function for each command on tables."""

import json
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import stringbp as sbp
from stringbp.cli.model_arguments import GRAPHS, TRAINING_OPTIONS
from stringbp.cli.parsing import given_options
from stringbp.cli.terminal import (
    describe,
    progress_bar,
    report_holes,
    say,
    write_lines,
    write_result,
)
from stringbp.cluster import Client, connect
from stringbp.storage import check_outputs
from stringbp.tables.io.formats import can_stream, encode_list, is_lexicon_name
from stringbp.tables.options import DEFAULT_NBEST, Options
from stringbp.tables.side_files import Predictions, best_forms, tab_separated, write_candidates
from stringbp.tables.table import Table, read_tables


def complete(args: Namespace) -> None:
    # Only the completed table may replace TABLE, since it holds all that TABLE does.
    by_products = [*filter(None, [args.candidates, args.report])]
    is_dataset = args.table.endswith(".json") and Path(args.output or "-").is_dir()
    check_outputs(filter(None, [None if is_dataset else args.output, *by_products]), _sources(args))
    check_outputs(by_products, [args.table])
    lists_all = args.nbest and not by_products
    needs_whole_table = args.report or lists_all or is_lexicon_name(args.candidates or "")
    model = _saved_model(args) if args.model else None
    if (
        model
        and can_stream(args.table)
        and can_stream(args.output or "")
        and not needs_whole_table
        and not model.fitted.columns.hidden
    ):
        _complete_as_stream(args, model)
        return
    tables = _read(args, [args.table, *(args.train or ())], model.reading if model else None)
    table = (model or _new_model(args)).with_hidden_columns(*tables)
    # These fail now if an output's format cannot hold what it is to get.
    (table.filled_with_all({}) if lists_all else table).to_bytes(args.output or "")
    encode_list(b"", args.candidates or "")
    describe(tables)

    predictions: Predictions = {}
    if table.hole_count or args.report:
        model = model or _fit(args, tables)
        nbest = (args.nbest or DEFAULT_NBEST) if by_products or lists_all else 1
        predictions = _predict(args, model, table, nbest)
    completed = (
        table.filled_with_all(predictions) if lists_all else table.filled(best_forms(predictions))
    )
    if args.output:
        completed.write(args.output)
    else:
        write_result(completed.to_bytes())
    if args.candidates:
        write_candidates(args.candidates, table, predictions)
    if args.report and model:
        sbp.write_report(args.report, table, model, predictions)
    report_holes(table, completed.unfilled(), model.warnings(table, predictions) if model else ())


def _complete_as_stream(args: Namespace, model: "sbp.TableModel") -> None:
    reading = {name: vars(args)[name] for name in (*vars(Options()), "encoding", "add_missing")}
    with sbp.TableStream(args.table, **reading, like=model.reading) as table:
        describe([table])
        with progress_bar() as progress:
            unfilled = table.complete(
                model,
                args.output or sys.stdout.buffer,
                candidates=args.candidates,
                nbest=args.nbest or DEFAULT_NBEST,
                decode=args.decode,
                inference=args.inference,
                progress=progress,
            )
    report_holes(table, unfilled, table.model_warnings())


def explain(args: Namespace) -> None:
    model, table, more = _load(args)
    with progress_bar() as progress:
        found = sbp.explain(
            table,
            args.row,
            args.column,
            model,
            train=more,
            nbest=args.nbest,
            forms=args.form,
            progress=progress,
        )
    _write_text_or_json(args, found)


def check(args: Namespace) -> None:
    from stringbp.queries.suspects import suspect_lines

    model, table, more = _prepare_query(args)
    with progress_bar() as progress:
        found = sbp.check(table, model, train=more, threshold=args.threshold, progress=progress)
    write_lines(suspect_lines(table, found.suspects), args.output)
    filled = sum(len(row.forms) for row in table.rows)
    say(f"judged {found.judged:,} of {filled:,} filled cells; suspects: {len(found.suspects):,}")
    if found.learned_rows:
        say(f"warning: rows passed over, since the model learned from them: {found.learned_rows:,}")


def train(args: Namespace) -> None:
    check_outputs([args.output], [*args.tables, *_side_files(args)])
    tables = _read(args, args.tables)
    describe(tables)
    _fit(args, tables).save(args.output)


def evaluate(args: Namespace) -> None:
    if args.guess is None:
        (gold,) = _read(args, [args.gold])
        hidden = sbp.hold_out(gold, args.hold_out, args.column, args.seed or 0)
        describe([gold])
        forms = best_forms(_predict(args, _fit(args, [hidden]), hidden))
        guess = hidden.filled(
            {cell: f for cell, f in forms.items() if cell[1] in hidden.columns + hidden.categories}
        )
        scores = sbp.evaluate(gold, guess, hidden)
    else:
        *given, gold, guess = _read(args, [*filter(None, [args.given]), args.gold, args.guess])
        scores = sbp.evaluate(gold, guess, *given)
        describe([gold])
    _write_text_or_json(args, scores)


def align(args: Namespace) -> None:
    from stringbp.queries.alignment import alignment_lines, check_lengths

    inputs = [args.table, *filter(None, [args.model]), *_side_files(args)]
    check_outputs(filter(None, [args.output]), inputs)
    model = sbp.TableModel.load(args.model) if args.model else None
    tables = _read(args, [args.table], like=model.reading if model else None)
    describe(tables)
    if given_options(args, *TRAINING_OPTIONS).keys() - {"seed"}:
        check_lengths(tables[0])
        model = _fit(args, tables)
    table = tables[0]
    alignments = sbp.align(table, model, args.jobs, plain=args.plain)
    if table.is_word_list:
        write_result(table.with_alignments(alignments).to_bytes(args.output or ""), args.output)
    else:
        write_lines(alignment_lines(table, alignments), args.output)


def ask(args: Namespace) -> None:
    from stringbp.queries.questions import question_lines

    model, table, more = _prepare_query(args)
    with progress_bar() as progress:
        questions = sbp.ask(table, args.n, model, train=more, progress=progress)
    write_lines(tab_separated(question_lines(table, questions)), args.output)
    if not table.hole_count:
        report_holes(table, table.unfilled())


def rules(args: Namespace) -> None:
    model, table, more = _prepare_query(args)
    with progress_bar() as progress:
        found = sbp.rules(table, model, kind=args.kind, train=more, progress=progress)
    _write_text_or_json(args, found, args.output)


def export(args: Namespace) -> None:
    model, table, more = _prepare_query(args)
    with progress_bar() as progress:
        written = sbp.export(
            table,
            args.output,
            model,
            format=args.format,
            threshold=args.threshold,
            train=more,
            progress=progress,
        )
    say(f"{args.output}: states {written.num_states:,}, arcs {written.num_arcs:,}")


def analyze(args: Namespace) -> None:
    from stringbp.queries.analysis import analysis_lines
    from stringbp.queries.word_lists import listed_lemmas, read_word_file, words_in

    check_outputs(filter(None, [args.output]), [args.text, *_sources(args)])
    text, lemmas = read_word_file(args.text, args.encoding), {}
    if args.model:
        model = sbp.TableModel.load(args.model, args.jobs, args.client)
        lemmas = listed_lemmas(dict(args.words or ()), model)
    else:
        describe(tables := _read(args, args.train))
        model = _fit(args, tables)
    words, together = words_in(text, model, args.kind), not args.separately
    with progress_bar() as progress:
        found = sbp.analyze(
            words, model, args.nbest, lemmas=lemmas, together=together, progress=progress
        )
    write_lines(tab_separated(analysis_lines(found)), args.output)
    say(f"analyzed {sum(map(bool, found.values())):,} of {len(found):,} different words")


def _prepare_query(args: Namespace) -> tuple["sbp.TableModel", Table, list[Table]]:
    check_outputs(filter(None, [args.output]), [args.table, *_sources(args)])
    return _load(args)


def _load(args: Namespace) -> tuple["sbp.TableModel", Table, list[Table]]:
    """The saved model or a new one, TABLE, and the other tables to learn from."""
    model = _saved_model(args) if args.model else None
    table, *more = _read(args, [args.table, *(args.train or ())], model.reading if model else None)
    describe([table, *more])
    return model or _new_model(args), table, more


def _write_text_or_json(args: Namespace, result: Any, path: str | None = None) -> None:
    text = json.dumps(result.to_json(), indent=2, ensure_ascii=False) if args.json else result
    write_result(f"{text}\n".encode(), path)


def cluster_client(args: Namespace) -> AbstractContextManager[Client | None]:
    return connect(args.scheduler) if args.scheduler else nullcontext()


def _read(
    args: Namespace, paths: Sequence[str], like: Mapping[str, Any] | None = None
) -> list[Table]:
    options = Options(**{name: vars(args)[name] for name in vars(Options())})
    return read_tables(paths, options, args.encoding, args.add_missing, like)


def _sources(args: Namespace) -> list[str]:
    """The files that are read besides TABLE."""
    return [*(args.train or ()), *filter(None, [args.model]), *_side_files(args)]


def _side_files(args: Namespace) -> list[str]:
    graph_file = [] if args.graph in (None, *GRAPHS) else [args.graph]
    return graph_file + [path for _, path in (*(args.words or ()), *(args.grammar or ()))]


def _new_model(args: Namespace) -> "sbp.TableModel":
    options = given_options(args, *TRAINING_OPTIONS)
    options["hidden"] = [name.strip() for name in (args.hidden or "").split(",") if name.strip()]
    options["words"] = dict(args.words or ())
    return _with_factors(args, sbp.TableModel(**options, jobs=args.jobs, client=args.client))


def _saved_model(args: Namespace) -> "sbp.TableModel":
    model = sbp.TableModel.load(args.model, args.jobs, args.client)
    # Freeing a large model is a tenth of a short run. A cycle leaves that to the collector, which
    # `main` stops at the exit.
    cycle: list[object] = [model.fitted]
    cycle.append(cycle)
    return _with_factors(args, model)


def _with_factors(args: Namespace, model: "sbp.TableModel") -> "sbp.TableModel":
    for forbid, patterns in ((False, args.require), (True, args.forbid)):
        for column, pattern in patterns or ():
            model.add_factor(sbp.Regex(pattern, forbid=forbid), column, weight=1)
    for columns, path in args.grammar or ():
        model.add_factor(path, *columns)
    return model


def _fit(args: Namespace, tables: Sequence[Table]) -> "sbp.TableModel":
    with progress_bar() as progress:
        return _new_model(args).fit(*tables, progress=progress)


def _predict(args: Namespace, model: "sbp.TableModel", table: Table, nbest: int = 1) -> Predictions:
    with progress_bar() as progress:
        return model.predict(
            table, nbest=nbest, decode=args.decode, inference=args.inference, progress=progress
        )
