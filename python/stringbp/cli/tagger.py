"""The `tagger` command."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from stringbp.cli.tagger_arguments import DEFAULT_C2, DEFAULT_TOLERANCE, model_options
from stringbp.cli.terminal import progress_bar, say, write_result
from stringbp.errors import InputError
from stringbp.storage import check_outputs, checked, read_lines, reading_model
from stringbp.tagging import ConllFile, Tagger, evaluate, read_templates
from stringbp.tagging.tagger import MODELS


def run(args: Namespace) -> None:
    (_train if args.action == "train" else _apply)(args)


def _train(args: Namespace) -> None:
    check_outputs(
        [args.output], filter(None, [args.file, args.templates, *(args.dictionary or ())])
    )
    model = MODELS[args.model](**_options(args), jobs=args.jobs)
    file = ConllFile(args.file, args.label, args.encoding)
    tokens, labels = file.tokens(), file.labels()
    if args.label and not file.is_conllu:
        raise InputError(
            f"{args.file}: is not CoNLL-U, so its label is its last column; leave out --label"
        )
    layout = (
        f"CoNLL-U, label {file.label}" if file.is_conllu else f"{len(tokens.columns) + 1} columns"
    )
    say(
        f"{args.file}: {layout}, {len(file):,} sequences, "
        f"{len(labels.ids):,} tokens, {len(labels.names):,} labels"
    )
    with file.naming_lines(), progress_bar() as show:
        model.fit(
            tokens, labels, None if show is None else lambda step: show("training", step.number, 0)
        )
    model.notes["label"] = file.label
    # Without a second input column, a file of words with spaces cannot show its separator.
    has_spaces = any(" " in text for column in tokens.columns for text in column.texts())
    model.notes["has_tabs"] = file.has_tabs and (has_spaces or len(tokens.columns) == 1)
    summary = f"{len(model.trained.weights):,} weights"
    if model.history_:
        model.notes["loss"] = model.history_[-1].loss
        summary += f", loss {model.notes['loss']:,.2f} after {len(model.history_):,} iterations"
    model.save(args.output)
    say(f"{args.output}: {summary}")


def _options(args: Namespace) -> dict[str, Any]:
    options = model_options(args)
    if args.model != "hmm":
        options = {"c2": DEFAULT_C2, "tolerance": DEFAULT_TOLERANCE, **options}
    if args.model == "crf":
        options["mark_ends"] = not options.pop("plain_labels", False)
    paths = options.pop("dictionary", ())
    options["dictionaries"] = {f"{i} {Path(p).name}": read_lines(p) for i, p in enumerate(paths, 1)}
    options["templates"] = read_templates(args.templates) if args.templates else "default"
    return options


def _apply(args: Namespace) -> None:
    check_outputs(filter(None, [args.output]), [args.model_file, args.file])
    model = Tagger.load(args.model_file, args.jobs)
    width = model.trained.extractor.width
    if not width:
        raise InputError(f"{args.model_file}: takes feature dicts, so only Python can apply it")
    with reading_model(args.model_file):
        label = checked(model.notes.get("label") or "", str)
        has_tabs = checked(model.notes.get("has_tabs", False), bool)
    only_tabs = None if has_tabs and width > 1 else has_tabs
    file = ConllFile(args.file, label, args.encoding, only_tabs)
    if only_tabs:
        file.split_at_spaces_if_labelled(model.classes_)
    guess = model.labelling(file.tokens(width))
    try:
        content = file.with_labels(guess).encode(args.encoding)
    except UnicodeEncodeError:
        raise InputError(
            f"{args.file}: {args.encoding} cannot hold the labels; save it as UTF-8"
        ) from None
    write_result(content, args.output)
    if len(file) and file.has_labels(width):
        say(str(evaluate(file.labels(), guess)))
    else:
        say(f"labelled {len(guess.raw_ids):,} tokens")
