"""Changing some cells of a workbook in its XML (ECMA-376), so that all else in it stays as it is.

openpyxl, which reads workbooks for us, drops pictures, extensions and the saved values of formulas
when it writes one.
"""

import io
import re
import zipfile
from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from copy import deepcopy
from functools import cache
from typing import Any

from lxml import etree
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter, range_boundaries

from stringbp.tables.io.sheet import Place

GUESS_COLOUR = "FFFFF1B8"
_MAIN = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"
_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_STYLES, _WORKBOOK = "xl/styles.xml", "xl/workbook.xml"
_GUESSES = "stringbp_guesses"
_GUESSES_IN_NAME = 24  # A text in a formula has at most 255 characters.
_NEEDS_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)|\r")


def recorded_guesses(formulas: Iterable[str | None]) -> frozenset[str]:
    """The fingerprints among the values of a workbook's defined names."""
    lists = (text.strip('"').split() for text in formulas if text)
    return frozenset(each for words in lists if words[:1] == [_GUESSES] for each in words[1:])


def edit_workbook(
    content: bytes,
    part: str,
    texts: Mapping[Place, str],
    shades: Mapping[Place, bool],
    guesses: Collection[str] | None,
) -> bytes:
    """Returns the workbook with new texts in the worksheet `part`. A place is a line and a field.

    Args:
        shades: The cells to give the style of a guess, or to take it from.
        guesses: The fingerprints to record, in hidden names; with None, the old ones stay.
    """
    source, out = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    trees: dict[str, Any] = {}

    def tree(name: str) -> Any:
        parser = etree.XMLParser(resolve_entities=False, no_network=True)
        return trees.setdefault(name, etree.fromstring(source.read(name), parser))

    if texts or shades:
        cells = _find_cells(tree(part), {*texts, *shades})
        for place, text in texts.items():
            _put_text(cells[place], text)
        _unmerge(trees[part], texts)
        if shades:
            _shade(tree(_STYLES), [(cells[place], on) for place, on in shades.items()])
    if guesses is not None:
        _record(tree(_WORKBOOK), sorted(guesses))
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as target:
        for member in source.infolist():
            if (root := trees.get(member.filename)) is None:
                data = source.read(member)
            else:
                data = etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)
            target.writestr(member, data)
    return out.getvalue()


def _find_cells(sheet: Any, places: Collection[Place]) -> dict[Place, Any]:
    """The element of each cell. One that is not stored is added, in its row's or column's style."""
    wanted = defaultdict(list)
    for line, field in sorted(places):
        wanted[line].append(field + 1)
    column_styles = [
        (range(int(each.get("min")), int(each.get("max")) + 1), each.get("style"))
        for each in sheet.iterfind(f"{_MAIN}cols/{_MAIN}col")
    ]
    found = {}
    rows = _children(sheet.find(f"{_MAIN}sheetData"), "row", wanted)
    for line, row in rows.items():
        row.attrib.pop("spans", None)  # An optional hint, which may be wrong now.
        for column, cell in _children(row, "c", wanted[line]).items():
            if not cell.attrib:
                styles = [row.get("s"), *(s for columns, s in column_styles if column in columns)]
                if style := next(filter(None, styles), None):
                    cell.set("s", style)
            cell.set("r", f"{get_column_letter(column)}{line}")
            found[line, column - 1] = cell
    if (dimension := sheet.find(f"{_MAIN}dimension")) is not None:
        _, _, width, height = range_boundaries(dimension.get("ref"))
        width = max(width or 1, *(columns[-1] for columns in wanted.values()))
        dimension.set("ref", f"A1:{get_column_letter(width)}{max(height or 1, *wanted)}")
    return found


def _children(parent: Any, tag: str, wanted: Iterable[int]) -> dict[int, Any]:
    """The rows or cells with the rising numbers `wanted`, adding those that are missing."""
    stored, number = {}, 0
    for child in parent.iterfind(_MAIN + tag):
        if (name := child.get("r")) is None:  # It follows the one before it.
            number += 1
            line = "" if tag == "row" else parent.get("r")
            child.set("r", f"{get_column_letter(number)}{line}" if line else str(number))
        else:
            number = int(name) if tag == "row" else coordinate_to_tuple(name)[1]
        stored[number] = child
    numbers, found = list(stored), {}
    for number in wanted:
        if (child := stored.get(number)) is None:
            child = etree.SubElement(
                parent, _MAIN + tag, {"r": str(number)} if tag == "row" else {}
            )
            if (place := bisect(numbers, number)) < len(numbers):
                stored[numbers[place]].addprevious(child)
        found[number] = child
    return found


def _put_text(cell: Any, text: str) -> None:
    """Stores an inline string, so that "=ka" is no formula and "007" no number."""
    del cell[:]
    cell.attrib.pop("t", None)
    if text:
        cell.set("t", "inlineStr")
        element = etree.SubElement(etree.SubElement(cell, f"{_MAIN}is"), f"{_MAIN}t")
        element.text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
        if text != text.strip():
            element.set(_SPACE, "preserve")


def _unmerge(sheet: Any, places: Iterable[Place]) -> None:
    """Splits the merged ranges that hold one of these cells, since each gets a text of its own."""
    if (ranges := sheet.find(f"{_MAIN}mergeCells")) is None:
        return
    columns = defaultdict(list)
    for line, field in places:
        columns[line].append(field + 1)
    last = max(columns, default=0)
    for merged in list(ranges):
        left, top, right, bottom = (bound or 1 for bound in range_boundaries(merged.get("ref")))
        lines = range(top, min(bottom, last) + 1)
        if any(left <= column <= right for line in lines for column in columns.get(line, ())):
            ranges.remove(merged)
    ranges.set("count", str(len(ranges)))
    if not len(ranges):
        sheet.remove(ranges)


def _shade(styles: Any, cells: Iterable[tuple[Any, bool]]) -> None:
    fills, formats = styles.find(f"{_MAIN}fills"), styles.find(f"{_MAIN}cellXfs")
    fill = etree.Element(f"{_MAIN}fill")
    pattern = etree.SubElement(fill, f"{_MAIN}patternFill", patternType="solid")
    etree.SubElement(pattern, f"{_MAIN}fgColor", rgb=GUESS_COLOUR)
    guess_fill = _index_in(fills, fill)

    @cache
    def restyled(style: int, is_guess: bool) -> str:
        format = deepcopy(formats[style])
        format.attrib.update({"fillId": str(guess_fill if is_guess else 0), "applyFill": "1"})
        return str(_index_in(formats, format))

    for cell, is_guess in cells:
        cell.set("s", restyled(int(cell.get("s", 0)), is_guess))


def _index_in(parent: Any, element: Any) -> int:
    """The place of an element among the children, after adding it if none is equal to it."""

    def contents(each: Any) -> list[object]:
        return [(node.tag, dict(node.attrib)) for node in each.iter()]

    for index, child in enumerate(parent):
        if contents(child) == contents(element):
            return index
    parent.append(element)
    parent.set("count", str(len(parent)))
    return len(parent) - 1


def _record(workbook: Any, guesses: list[str]) -> None:
    if (names := workbook.find(f"{_MAIN}definedNames")) is None:
        earlier = (_MAIN + tag for tag in ("sheets", "functionGroups", "externalReferences"))
        *_, last = workbook.iterchildren(*earlier)
        last.addnext(names := etree.Element(f"{_MAIN}definedNames"))
    for old in [name for name in names if name.get("name", "").startswith(_GUESSES)]:
        names.remove(old)
    for start in range(0, len(guesses), _GUESSES_IN_NAME):
        name = etree.SubElement(
            names, f"{_MAIN}definedName", name=f"{_GUESSES}_{start}", hidden="1"
        )
        name.text = '"' + " ".join([_GUESSES, *guesses[start : start + _GUESSES_IN_NAME]]) + '"'
    if not len(names):
        workbook.remove(names)
