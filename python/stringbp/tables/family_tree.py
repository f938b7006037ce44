"""Family trees in Newick form, such as `((Spanish,Portuguese)Iberian,Italian)Proto;`."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from stringbp.errors import InputError
from stringbp.storage import read_lines
from stringbp.tables.names import nfc

if TYPE_CHECKING:
    from newick import Node

_ROOT_NAME = "Proto"
_NEWICK = re.compile(r"\s*(\[[^]]*\]\s*)?\(.*,", re.DOTALL)
"""A list of edges may begin with a bracket too, but has no comma."""
_SUPPORT = re.compile(r"[\d./]+")


class FamilyTree(NamedTuple):
    """`inner` names the nodes that have children, from the root down. Edges lead to children."""

    inner: list[str]
    edges: list[tuple[str, str]]


def read_tree(graph: object) -> FamilyTree | None:
    """The tree in a text or a file; `None` if the graph is given in some other way.

    Branch lengths and comments are ignored. Without a name, or with a number for its support, the
    root is called Proto, and another inner node Proto-A-B after a leaf of each of its children.
    """
    if not isinstance(graph, str | os.PathLike):
        return None
    text, where = str(graph), "the tree"
    if not _NEWICK.match(text) and Path(graph).is_file():
        text, where = "".join(line.strip() for line in read_lines(graph)), str(graph)
    if not _NEWICK.match(text):
        return None
    import newick

    try:
        roots = newick.loads(text.strip(), strip_comments=True)
    except (ValueError, AssertionError, IndexError) as error:
        raise InputError(f"{where}: is no Newick tree ({error}); check its brackets") from None
    if len(roots) != 1:
        raise InputError(f"{where}: has {len(roots)} trees; give one")
    if not all(map(_label, roots[0].get_leaves())):
        raise InputError(f"{where}: a leaf has no name; name each after its column")
    names = {id(node): _name(node) for node in roots[0].walk()}
    if twice := [name for name, number in Counter(names.values()).items() if number > 1]:
        raise InputError(f"{where}: two nodes are called {twice[0]!r}; rename one")
    inner = [node for node in roots[0].walk() if node.descendants]
    edges = [(names[id(node)], names[id(child)]) for node in inner for child in node.descendants]
    return FamilyTree([names[id(node)] for node in inner], edges)


def _label(node: "Node") -> str:
    return nfc((node.unquoted_name or "").strip())


def _name(node: "Node") -> str:
    label = _label(node)
    if not node.descendants or (label and not _SUPPORT.fullmatch(label)):
        return label
    if node.ancestor is None:
        return _ROOT_NAME
    return "-".join([_ROOT_NAME, *(_label(child.get_leaves()[0]) for child in node.descendants)])
