"""What training decided, in words."""

from collections.abc import Iterator, Mapping

from stringbp.completion.fitted import Fitted


def _with_or_without(parts: Mapping[str, bool]) -> str:
    return ", ".join(f"{'with' if has else 'without'} {part}" for part, has in parts.items())


def describe_fit(fitted: Fitted) -> Iterator[str]:
    """Yields a line for each subject."""
    columns, edit = fitted.columns, fitted.model
    rows = len({row.item for row in fitted.data.rows})
    yield f"rows learned from: {rows:,}; columns: {len(columns.names):,}; root: {columns.root_name}"
    yield f"on each edge: {', '.join(fitted.factors)}"
    parts = {
        "analogy": edit.uses_analogy,
        "a hidden layer": edit.has_hidden_layer,
        "weights shared between edges": edit.shares_weights,
    }
    yield f"edit model: {_with_or_without(parts)}"
    planner = fitted.planner()
    parts = {
        "n-gram priors": planner.has_ngram_priors,
        "backward edges where edits seldom repeat": planner.has_backward_edges,
    }
    proposals = planner.proposals(bool(fitted.words))
    yield f"graphs: {proposals} proposals an edge, {_with_or_without(parts)}"
    if fitted.exits:
        exits = (f"by {stage} above {each.support:.3f}" for stage, each in fitted.exits.items())
        yield f"holes settled early: {', '.join(exits)}"
    if columns.categories:
        yield f"conditioned on: {', '.join(columns.categories)}"
    if decoder := fitted.decoder:
        weights = len(decoder.members[0])
        yield f"decoder: {len(decoder.members)} networks of {weights:,} weights"
    for each in fitted.added.given:
        yield f"added: {each}, with the {'given ' * each.is_fixed}exponent {each.exponent:.3g}"
    if tallies := (fitted.held_out or {}).values():
        right, tried = map(sum, zip(*tallies, strict=True))
        yield f"held-out cells: {right:,} right of {tried:,}"
