"""Reading text, writing files whole or not at all, and the container of every saved model."""

import codecs
import io
import json
import os
import re
import secrets
import shutil
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from stringbp.errors import InputError

StrPath = str | os.PathLike[str]
T = TypeVar("T")

FORMAT_VERSION = 1
_BLOCK_SIZE = 1 << 20
_HEADER = "stringbp.json"
_ZIP_MAGIC = b"PK\x03\x04"
_SIGNS_OF_DAMAGE = (
    *(ArithmeticError, AttributeError, EOFError, LookupError, RuntimeError, TypeError, ValueError),
    zipfile.BadZipFile,
)


def read_bytes(path: StrPath) -> bytes:
    """Returns a file's contents, or raises an InputError that says why it cannot."""
    with _explaining_read_errors(path):
        return Path(path).read_bytes()


def read_text(path: StrPath, encoding: str, remedy: str) -> str:
    """Returns a file's text. `remedy` ends the error message if it is not in this encoding."""
    return "".join(read_text_blocks(path, encoding, remedy))


def read_text_blocks(path: StrPath, encoding: str, remedy: str) -> Iterator[str]:
    """Like `read_text`, a piece at a time."""
    try:
        "".encode(encoding)
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"{encoding!r} is not an encoding; give a name such as utf-16 or cp1252"
        ) from error
    line = 1
    try:
        with _explaining_read_errors(path), Path(path).open("rb") as file:
            for text in codecs.iterdecode(iter(partial(file.read, _BLOCK_SIZE), b""), encoding):
                before, zero, _ = text.partition("\0")
                line += before.count("\n")
                if zero:
                    raise InputError(
                        f"{path}, line {line}: holds a zero byte, so is not plain text; {remedy}"
                    )
                yield text
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line, encoding = line + error.object.count(b"\n", 0, error.start), error.encoding
        raise InputError(f"{path}, line {line}: is not {encoding} text; {remedy}") from error


@contextmanager
def _explaining_read_errors(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}); check the path") from error


def read_lines(path: StrPath) -> list[str]:
    """Returns the lines of a UTF-8 file, without their ends."""
    text = read_text(path, "utf-8-sig", remedy="save it as UTF-8 text")
    return [line.rstrip("\r\n") for line in io.StringIO(text, newline="")]


def require_parallel(texts: Sequence[list[str]], names: Sequence[str]) -> list[list[str]]:
    """Returns the lines of texts that must pair up, less any surplus blank lines at their ends."""
    fewest, shortest = min(zip(map(len, texts), names, strict=False))
    for lines, name in zip(texts, names, strict=False):
        if any(map(str.strip, lines[fewest:])):
            raise InputError(
                f"{name} has {len(lines):,} lines, but {shortest} has {fewest:,}; "
                "the same line of each must hold the same sentence"
            )
    return [lines[:fewest] for lines in texts]


@contextmanager
def atomic_write(path: StrPath) -> Iterator[BinaryIO]:
    """Yields a binary file that replaces `path` only if the block ends without an error.

    An existing file keeps its permissions, and a symbolic link keeps pointing at it. Devices and
    pipes cannot be replaced, so they are written directly.
    """
    with _explaining_write_errors(path):
        if _is_stream(path):
            with Path(path).open("ab") as file:
                yield file
            return
        with _draft(path) as (draft, target):
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)


def check_outputs(outputs: Iterable[StrPath], inputs: Iterable[StrPath] = ()) -> None:
    """Raises InputError unless each output is writable and is no input or other output."""
    taken = {_identity(path): "an input" for path in inputs}
    for path in outputs:
        with _explaining_write_errors(path):
            if _is_stream(path):
                continue
            with _draft(path):
                if role := taken.get(_identity(path)):
                    raise InputError(f"{path}: is also {role} of this run; write to another file")
                taken[_identity(path)] = "another output"


def _identity(path: StrPath) -> object:
    """Returns what all names of one file have in common, whatever their links and letter case."""
    try:
        status = Path(path).stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


@contextmanager
def _explaining_write_errors(path: StrPath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}); choose another path"
        ) from error


def _is_stream(path: StrPath) -> bool:
    path = Path(path)
    # These name an open descriptor, even where the shell has pointed it at a regular file.
    if str(path) in ("/dev/stdout", "/dev/stderr") or path.parent == Path("/dev/fd"):
        return True
    return path.is_fifo() or path.is_char_device()


@contextmanager
def _draft(path: StrPath) -> Iterator[tuple[Path, Path]]:
    """Yields a temporary file that is fit to replace the file behind `path`, and that file."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".stringbp-{secrets.token_hex(8)}.tmp"
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            target.open("ab").close()  # A rename alone would ignore write protection.
            shutil.copymode(target, draft)
        yield draft, target
    finally:
        draft.unlink(missing_ok=True)


def save_model(
    path: StrPath, kind: str, meta: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    """Writes a zip of one JSON header and a `.npy` file for each array.

    Equal models give equal bytes.
    """
    header = {"version": FORMAT_VERSION, "kind": kind, "arrays": list(arrays), "meta": meta}
    # A zip is written with seeks, which a pipe does not allow.
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header))
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    with atomic_write(path) as file:
        file.write(content.getbuffer())


def load_model(path: StrPath, kind: str) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    """Returns the `meta` and `arrays` that `save_model` was given. Runs no code from the file."""
    content = read_bytes(path)
    foreign = InputError(f"{path}: is not a stringbp model; name a file that training wrote")
    if not content.startswith(_ZIP_MAGIC):
        raise foreign
    with reading_model(path):
        archive = zipfile.ZipFile(io.BytesIO(content))
    if _HEADER not in archive.namelist():
        raise foreign
    with reading_model(path):
        header = json.loads(archive.read(_HEADER))
        version, saved_kind = checked(header["version"], int), header["kind"]
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: the model has format {version}, and this stringbp reads formats "
            f"up to {FORMAT_VERSION}; upgrade stringbp"
        )
    if saved_kind != kind:
        raise InputError(f"{path}: holds a model of kind {saved_kind!r}; give a {kind!r} model")
    with reading_model(path):
        return checked(header["meta"], dict[str, Any]), {
            name: np.load(io.BytesIO(archive.read(f"{name}.npy")), allow_pickle=False)
            for name in header["arrays"]
        }


@contextmanager
def reading_model(path: StrPath, remedy: str = "train it again") -> Iterator[None]:
    """Turns what goes wrong in unpacking a model file into an error that names the file.

    The block should check all that later use relies on: types with `checked`, and the rest by
    raising a ValueError.
    """
    try:
        yield
    except _SIGNS_OF_DAMAGE as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        brief = re.split("[;\n]", cause)[0][:100]
        raise InputError(
            f"{path}: the model is damaged or cut short ({brief}); copy it again, or {remedy}"
        ) from error


def checked(value: object, shape: type[T]) -> T:
    """Returns a part of a model's header as the given type, which may be a dataclass.

    Raises a ValueError if the value does not fit that type, at any depth.
    """
    return msgspec.convert(value, shape)
