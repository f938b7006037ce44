"""Pictures through Graphviz, which a notebook shows unasked."""

import re
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from stringbp.errors import StringBPError
from stringbp.extras import require

if TYPE_CHECKING:
    from graphviz import Digraph

MAX_DRAWN = 400
"""With more nodes and edges than this, a layout is slow and its picture unreadable."""
_MAX_LINE = 60
_UNDRAWABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


class Drawable(ABC):
    """Shows itself in a notebook as a picture, or else as its repr with the reason."""

    @abstractmethod
    def draw(self) -> "Digraph":
        """Returns the picture, whatever its size. It needs the extra `draw`."""

    @abstractmethod
    def _drawn_size(self) -> int:
        """About how many nodes and edges the picture has. It must be cheap, however many."""

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        try:
            return {"text/plain": repr(self), "image/svg+xml": self._svg()}
        except StringBPError as error:
            return {"text/plain": f"{self!r}\nnot drawn: {error}"}

    def _svg(self) -> str:
        if self._drawn_size() > MAX_DRAWN:
            raise StringBPError("it is too large; call draw() to draw it all the same")
        picture = self.draw()
        from graphviz import ExecutableNotFound

        try:
            return str(picture.pipe(format="svg", encoding="utf-8"))
        except ExecutableNotFound:
            raise StringBPError("Graphviz's program dot is missing; install graphviz") from None


def new_picture(**node_style: str) -> "Digraph":
    """An empty picture. Name its nodes by number, since DOT gives a colon in a name a meaning."""
    require("graphviz", "draw")
    from graphviz import Digraph

    font = {"fontname": "Helvetica", "fontsize": "11"}
    return Digraph(
        graph_attr={"rankdir": "LR"},
        node_attr=font | {"width": "0.3", "height": "0.3"} | node_style,
        edge_attr=font | {"arrowsize": "0.7"},
    )


def label(*lines: str) -> str:
    """A label that shows these lines as they are, but shortened, and with control codes spelled."""
    from graphviz import escape, nohtml

    shown = (_UNDRAWABLE.sub(lambda found: ascii(found[0])[1:-1], line) for line in lines)
    short = map(shortened, shown)
    # Graphviz reads character entities even in a plain label.
    text: str = nohtml("\\n".join(escape(line.replace("&", "&amp;")) for line in short))
    return text


def shortened(line: str) -> str:
    return line if len(line) <= _MAX_LINE else f"{line[: _MAX_LINE - 1]}…"
