"""CLDF datasets, named by their metadata file. The table that is completed is the FormTable."""

import json
import re
import warnings
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from stringbp.errors import InputError
from stringbp.extras import require
from stringbp.storage import StrPath, atomic_write, read_bytes
from stringbp.tables.io.long import Cognates
from stringbp.tables.io.sheet import Sheet
from stringbp.tables.io.text_files import TextFormat, read_text_sheet


@dataclass(frozen=True)
class CldfFormat(TextFormat):
    """The format of the FormTable, and the rest of its dataset.

    Attributes:
        files: The FormTable's file and then the others, relative to the metadata's folder.
        long: The FormTable's own names for the concept, the language and the form, unless they are
            the usual ones.
    """

    metadata: Path = Path()
    files: tuple[str, ...] = ()
    long: tuple[str, ...] | None = None
    cognates: Cognates = field(default_factory=dict)

    def write_dataset(self, path: StrPath, forms: bytes) -> None:
        """Writes the dataset with another FormTable. `path` names its metadata or its folder."""
        target = Path(path, self.metadata.name) if Path(path).is_dir() else Path(path)
        contents = {target.parent / self.files[0]: forms}
        sources = {target.parent / name: self.metadata.parent / name for name in self.files[1:]}
        contents |= {
            new: read_bytes(old) for new, old in (sources | {target: self.metadata}).items()
        }
        if target.resolve() != self.metadata.resolve() and not target.exists():
            for taken in filter(Path.exists, contents):
                raise InputError(f"{taken}: would be replaced; write the dataset to a new folder")
        for new, content in contents.items():
            new.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(new) as file:
                file.write(content)


def read_dataset(path: StrPath) -> tuple[Sheet, CldfFormat]:
    require("pycldf", "cldf")
    metadata = Path(path).absolute()  # pycldf would fetch a URL.
    try:
        with warnings.catch_warnings(action="ignore"):
            files, encoding, long, cognates = _describe(metadata)
    except InputError:
        raise
    except Exception as error:  # pycldf passes on whatever its JSON and CSV readers raise.
        raise InputError(
            f"{path}: is not the metadata of a CLDF dataset with a FormTable ({error})"
        ) from error
    sheet, text = read_text_sheet(Path(path).parent / files[0], encoding, only_tabs=False)
    return sheet, CldfFormat(
        **vars(text), metadata=metadata, files=files, long=long, cognates=cognates
    )


def _describe(metadata: Path) -> tuple[tuple[str, ...], str, tuple[str, ...] | None, Cognates]:
    from pycldf import Dataset

    # The CSVW reader fetches a schema or a dialect that is given as a link.
    if re.search(
        r'"(tableSchema|dialect)": "|"@base"', json.dumps(json.loads(read_bytes(metadata)))
    ):
        raise InputError(f"{metadata}: links to a schema elsewhere; put the schema in the file")
    dataset = Dataset.from_metadata(metadata)
    forms = dataset["FormTable"]
    files = [str(forms.url), *(str(t.url) for t in dataset.tables if t is not forms)]
    files += [dataset.bibname] if (metadata.parent / dataset.bibname).exists() else []
    for name in files:
        if "://" in name or Path(name).is_absolute() or ".." in Path(name).parts:
            raise InputError(f"{metadata}: names {name!r}, which is outside its folder; move it")

    terms = ("parameterReference", "languageReference", "segments", "form")
    columns = filter(None, (dataset.get(("FormTable", term)) for term in terms))
    names = tuple(column.name for column in columns)[:3]
    is_usual = set(names) <= {"Parameter_ID", "Language_ID", "Segments", "Form"}

    slices: dict[str, list[tuple[int, str]]] = defaultdict(list)
    if dataset.get("CognateTable"):
        wanted = ("formReference", "cognatesetReference", "segmentSlice")
        present = [term for term in wanted if dataset.get(("CognateTable", term))]
        for row in dataset.iter_rows("CognateTable", *present):
            start = re.search(r"\d+", str(row.get("segmentSlice")))
            entry = int(start[0]) if start else 0, str(row["cognatesetReference"])
            slices[str(row["formReference"])].append(entry)
    cognates = {form: [name for _, name in sorted(sets)] for form, sets in slices.items()}
    dialect = forms.dialect or dataset.tablegroup.dialect
    encoding = (dialect.encoding if dialect else "utf-8").removesuffix("-sig")
    return tuple(files), encoding, None if is_usual else names, cognates
