"""What MkDocs adds to the pages in docs/: the README, the examples, and each command's --help."""

import argparse
import html
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path

from latex2mathml.converter import convert
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

import stringbp
from stringbp.cli.arguments import build_parsers

ROOT = Path(__file__).parents[2]
_SHARED_OPTIONS = "\nreading tables:"
_FORMULA = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.DOTALL)

_log = logging.getLogger("mkdocs.hooks")


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for source, page in (("README.md", "index.md"), ("CHANGELOG.md", "changelog.md")):
        text = (ROOT / source).read_text(encoding="utf-8")
        text = text.replace("](docs/", "](").replace("](CHANGELOG.md", "](changelog.md")
        files.append(File.generated(config, page, content=text))
    for path in (ROOT / "examples").glob("*.*"):
        files.append(File.generated(config, f"examples/{path.name}", abs_src_path=str(path)))
    _require_reference_of_public_names()
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    if page.file.src_uri == "reference/options.md":
        return "\n".join([markdown, *_help_sections()])
    return markdown.replace("../examples/", "examples/")  # They are now beside the pages.


def on_page_content(content: str, **_: object) -> str:
    """Writes formulas as MathML, which browsers show without a script."""

    def as_mathml(formula: re.Match[str]) -> str:
        display = "block" if formula[1] == "div" else "inline"
        return convert(html.unescape(formula[2]), display=display)

    return _FORMULA.sub(as_mathml, content)


def _help_sections() -> Iterator[str]:
    os.environ.update(COLUMNS="90", PYTHON_COLORS="0")
    shared = ""
    for parser in _commands(build_parsers()[0]):
        own, heading, rest = parser.format_help().partition(_SHARED_OPTIONS)
        shared = (heading + rest) or shared
        yield f"## {parser.prog.removeprefix('stringbp ')}\n\n```text\n{own}```\n"
        if rest:
            yield "It also takes the [options of all table commands](#all-table-commands).\n"
    yield f"## All table commands\n\n```text{shared}```\n"


def _commands(parser: argparse.ArgumentParser) -> Iterator[argparse.ArgumentParser]:
    """The parsers of the commands that have no subcommands."""
    choices = [action.choices for action in parser._actions if action.nargs == argparse.PARSER]
    if not choices:
        yield parser
    for by_name in choices:
        for command in by_name.values():
            yield from _commands(command)


def _require_reference_of_public_names() -> None:
    pages = (path.read_text(encoding="utf-8") for path in ROOT.glob("docs/reference/*.md"))
    documented = re.findall(r"^::: stringbp\.(\w+)$", "\n".join(pages), re.MULTILINE)
    for name in sorted({*stringbp.__all__} - {*documented}):
        _log.warning("stringbp.%s is public, but no page of docs/reference/ has it", name)
