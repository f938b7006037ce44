"""What training decided, in words."""

from collections.abc import Iterator

from stringbp.completion.fitted import Fitted


def describe_fit(fitted: Fitted) -> Iterator[str]:
    """Yields a line for each subject."""
    columns, edit = fitted.columns, fitted.model
    rows = len({row.item for row in fitted.data.rows})
    root = columns.names[columns.root]
    yield f"rows learned from: {rows:,}; columns: {len(columns.names):,}; root: {root}"
    yield f"on each edge: {', '.join(fitted.factors)}"
    parts = {
        "analogy": edit.uses_analogy,
        "a hidden layer": edit.has_hidden_layer,
        "weights shared between edges": edit.shares_weights,
    }
    yield "edit model: " + ", ".join(
        f"{'with' if has else 'without'} {p}" for p, has in parts.items()
    )
    if columns.categories:
        yield f"conditioned on: {', '.join(columns.categories)}"
    for each in fitted.added.given:
        yield f"added: {each}, with the {'given ' * each.is_fixed}exponent {each.exponent:.3g}"
    if tallies := (fitted.held_out or {}).values():
        right, tried = map(sum, zip(*tallies, strict=True))
        yield f"held-out cells: {right:,} right of {tried:,}"
