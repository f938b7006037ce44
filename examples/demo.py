"""Completes a small table of German verbs, and shows that one known form decides others."""

from pathlib import Path

import stringbp as sbp


def show(table: sbp.Table, guessed: set[tuple[int, str]]) -> None:
    print("".join(f"{column:13}" for column in table.columns))
    for index, row in enumerate(table.rows):
        for column in table.columns:
            form = row.forms[column][0]
            print(f"{f'[{form}]' if (index, column) in guessed else form:13}", end="")
        print()


def main() -> None:
    table = sbp.Table.read(Path(__file__).with_name("verbs.csv"))
    model = sbp.TableModel().fit(table)
    print("The forms in brackets were holes.\n")
    show(model.complete(table), set(model.predict(table)))

    print("\nThe past tense of stechen, which the table lacks:")
    for known in ({}, {"3SG.PST": "stach"}):
        row = dict.fromkeys(table.columns) | {"infinitive": "stechen"} | known
        guesses = model.predict(sbp.Table.from_records([row]))
        forms = [guesses[0, column][0] for column in ("2SG.PST", "3PL.PST")]
        evidence = "once stach is known" if known else "from the infinitive alone"
        print(
            f"  {evidence:27}",
            ", ".join(f"{form} ({probability:.0%})" for form, probability in forms),
        )


if __name__ == "__main__":
    main()
