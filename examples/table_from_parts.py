"""Table completion from public parts: an edit model, a factor graph for each row, and inference.

`TableModel` does the same, but fits the exponents and floors that are fixed here, adds priors and
edges between holes, and calibrates the beliefs.
"""

from pathlib import Path

import stringbp as sbp

SOURCES, EXPONENT, FLOOR = 3, 0.7, 0.003


def complete(table):
    """Returns the best form for each hole, by row number and column."""
    names = table.columns
    rows = [[row.forms.get(name, [None])[0] for name in names] for row in table.rows]
    model = sbp.EditModel.train(rows, tags=[table.features(name) for name in names])

    graphs = []
    for row, cells in zip(table.rows, rows, strict=True):
        graph, filled = sbp.FactorGraph(), sbp.EditRow.of(cells)
        context = model.encode_row(filled)
        for hole in map(names.index, row.holes):
            ranked = sorted(filled.columns, key=lambda source: -model.reliability[source, hole])
            for source in ranked[:SOURCES]:
                edge = model.edge(source, hole, context, FLOOR)
                graph.add_factor(edge, names[source], names[hole], weight=EXPONENT)
                graph.observe(names[source], cells[source])
        graphs.append(graph)

    results = sbp.infer_many(graphs, k=10)
    return {
        (number, hole): beliefs[hole].best()[0][0]
        for number, (row, beliefs) in enumerate(zip(table.rows, results, strict=True))
        for hole in row.holes
        if hole in beliefs
    }


if __name__ == "__main__":
    verbs = sbp.Table.read(Path(__file__).with_name("verbs.csv"))
    for (number, column), form in complete(verbs).items():
        print(f"row {number}, {column}: {form}")
