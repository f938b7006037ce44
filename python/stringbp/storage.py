"""Reading text, writing files whole or not at all, and the container of every saved model."""

import codecs
import io
import json
import math
import os
import re
import shutil
import signal
import sys
import threading
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tokenize import TokenError
from typing import TYPE_CHECKING, Any, BinaryIO, TypeVar

import msgspec

from stringbp.errors import InputError

if TYPE_CHECKING:  # NumPy is slow to import, and tagging a file does without it.
    from numpy.typing import NDArray

StrPath = str | os.PathLike[str]
T = TypeVar("T")

FORMAT_VERSION = 2
_BLOCK_SIZE = 1 << 20
_MOST_LINKS = 40
_SAMPLE_SIZE = 1 << 16
_LEAST_SHRINKAGE = 2
"""Inflating is slow where it gains little, so an array that shrinks less is stored as it is."""
_TERMINATING = (signal.SIGTERM, signal.SIGHUP)
_HEADER = "stringbp.json"
_ZIP_MAGIC = b"PK\x03\x04"
_ITEM_CODES = {b"|u1": "B", b"<u2": "H", b"<u4": "I", b"<i4": "i", b"<f8": "d"}
_PLAIN_NPY_HEADER = (
    rb"(?s)\x93NUMPY\x01\x00..\{'descr': '(?P<type>\|u1|<u2|<u4|<i4|<f8)', "
    rb"'fortran_order': False, 'shape': \((?P<shape>(?:[1-9]\d*,? ?)+)\), \} *\n"
)
_SIGNS_OF_DAMAGE = (
    *(ArithmeticError, AttributeError, EOFError, LookupError, RuntimeError, TypeError, ValueError),
    *(SyntaxError, TokenError, zipfile.BadZipFile, zlib.error),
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

    An existing file keeps its permissions, its owner and its links. Devices, pipes and open
    descriptors cannot be replaced, so they are written directly.
    """
    with _explaining_write_errors(path):
        if _is_stream(path):
            descriptor = _descriptor(path)
            with Path(path).open("ab") if descriptor is None else _reopened(descriptor) as file:
                yield file
            return
        with _draft(path) as (draft, target):
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            if _can_stand_in(draft, target):
                draft.replace(target)
            else:
                _overwrite(target, draft)


def _can_stand_in(draft: Path, target: Path) -> bool:
    """Gives the draft the target's owner, and tells whether a rename would then lose nothing."""
    if not target.exists():
        return True
    old, new = target.stat(), draft.stat()
    if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
        try:
            os.chown(draft, old.st_uid, old.st_gid)
        except OSError:
            return False
    return old.st_nlink == 1


def _overwrite(target: Path, draft: Path) -> None:
    """Copies the finished draft into the target, which so remains the same file."""
    with draft.open("rb") as source, target.open("r+b", buffering=0) as file:

        def copy_from(place: int) -> None:
            source.seek(place)
            file.seek(place)
            while block := source.read(_BLOCK_SIZE):
                source.seek(file.write(block) - len(block), os.SEEK_CUR)

        old_size = target.stat().st_size
        try:
            copy_from(old_size)  # If the disk is too full, that shows before anything is lost.
        except BaseException:
            file.truncate(old_size)
            raise
        try:
            copy_from(0)
        except (KeyboardInterrupt, _Terminated):
            copy_from(0)
            raise
        finally:
            file.truncate(draft.stat().st_size)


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
    return _descriptor(path) is not None or Path(path).is_fifo() or Path(path).is_char_device()


def _descriptor(path: StrPath) -> int | None:
    """The open descriptor that a name such as `/dev/stdout` leads to, through any links."""
    link, folder = Path(path), os.path.realpath("/dev/fd")
    for _ in range(_MOST_LINKS):
        if link.name.isdecimal() and os.path.realpath(link.parent) == folder:
            return int(link.name)
        if not link.is_symlink():
            break
        link = link.parent / link.readlink()
    return None


def _reopened(descriptor: int) -> BinaryIO:
    """Shares the descriptor's position, so that the shell's `>` and `>>` both keep their sense."""
    return os.fdopen(os.dup(descriptor), "wb")


@contextmanager
def _draft(path: StrPath) -> Iterator[tuple[Path, Path]]:
    """Yields a temporary file that is fit to replace the file behind `path`, and that file."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".stringbp-{os.urandom(8).hex()}.tmp"
    with _unwinding_on_termination():
        try:
            draft.touch(exist_ok=False)
            if target.exists():
                target.open("ab").close()  # A rename alone would ignore write protection.
                shutil.copymode(target, draft)
            yield draft, target
        finally:
            draft.unlink(missing_ok=True)


class _Terminated(BaseException):
    """Holds the number of a signal that would have ended the process on the spot."""


@contextmanager
def _unwinding_on_termination() -> Iterator[None]:
    """Lets the block clean up before SIGTERM or SIGHUP ends the process.

    A program's own handlers are left alone. Python lets only the main thread set one.
    """

    def unwind(number: int, _: object) -> None:
        raise _Terminated(number)

    is_main = threading.current_thread() is threading.main_thread()
    ours = [n for n in _TERMINATING if is_main and signal.getsignal(n) == signal.SIG_DFL]
    received = None
    try:
        for number in ours:
            signal.signal(number, unwind)
        yield
    except _Terminated as stop:
        received = stop.args[0]
        raise
    finally:
        for number in ours:
            signal.signal(number, signal.SIG_DFL)
        if received in ours:
            signal.raise_signal(received)


def save_model(
    path: StrPath,
    kind: str,
    meta: Mapping[str, Any],
    arrays: Mapping[str, "NDArray[Any]"],
    *,
    compress: bool = False,
) -> None:
    """Writes a zip of one JSON header and a `.npy` file for each array.

    Equal models give equal bytes.
    """
    import numpy as np

    header = {"version": FORMAT_VERSION, "kind": kind, "arrays": list(arrays), "meta": meta}
    # A zip is written with seeks, which a pipe does not allow.
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:

        def add(name: str, member: bytes) -> None:
            is_deflated = compress and _shrinks(member)
            method = zipfile.ZIP_DEFLATED if is_deflated else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), member, method)

        add(_HEADER, json.dumps(header).encode())
        for name, array in arrays.items():
            np.save(member := io.BytesIO(), array, allow_pickle=False)
            add(f"{name}.npy", member.getvalue())
    with atomic_write(path) as file:
        file.write(content.getbuffer())


def _shrinks(content: bytes) -> bool:
    sample = content[len(content) // 2 :][:_SAMPLE_SIZE]
    return _LEAST_SHRINKAGE * len(zlib.compress(sample)) <= len(sample)


def narrowest(integers: "NDArray[Any]") -> "NDArray[Any]":
    """The same values in the smallest type that holds them."""
    import numpy as np

    least, most = int(integers.min(initial=0)), int(integers.max(initial=0))
    return integers.astype(np.min_scalar_type(min(least, -most - 1) if least < 0 else most))


def with_prefix(prefix: str, arrays: Mapping[str, T]) -> dict[str, T]:
    """Names the arrays of one part of a model."""
    return {prefix + name: values for name, values in arrays.items()}


def without_prefix(prefix: str, arrays: Mapping[str, T]) -> dict[str, T]:
    """Finds those that `with_prefix` named, among others."""
    return {k.removeprefix(prefix): v for k, v in arrays.items() if k.startswith(prefix)}


def load_model(path: StrPath, kind: str) -> tuple[dict[str, Any], dict[str, "NDArray[Any]"]]:
    """Returns the `meta` and `arrays` that `save_model` was given. Runs no code from the file."""
    return _load(path, kind, _array)


def load_model_views(path: StrPath, kind: str) -> tuple[dict[str, Any], dict[str, memoryview]]:
    """Like `load_model`, with read-only views for arrays. Plain arrays need no NumPy."""
    return _load(path, kind, _view)


def _load(
    path: StrPath, kind: str, read_array: Callable[[bytes], T]
) -> tuple[dict[str, Any], dict[str, T]]:
    content = read_bytes(path)
    foreign = InputError(f"{path}: is not a stringbp model; name a file that training wrote")
    if not content.startswith(_ZIP_MAGIC):
        raise foreign
    with reading_model(path):
        archive = zipfile.ZipFile(io.BytesIO(content))
    if _HEADER not in archive.namelist():
        raise foreign
    with reading_model(path):
        header = json.loads(_member(archive, _HEADER))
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
            name: read_array(_member(archive, f"{name}.npy")) for name in header["arrays"]
        }


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    # Each other method has a library, and errors, of its own. Only damage would name one.
    if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError(f"{name} has an unknown compression")
    return archive.read(name)


def _view(content: bytes) -> memoryview:
    if sys.byteorder != "little" or not (header := re.match(_PLAIN_NPY_HEADER, content)):
        return _array(content).data
    code: Any = _ITEM_CODES[header["type"]]
    shape = [*map(int, re.findall(rb"\d+", header["shape"]))]
    return memoryview(content)[header.end() :].cast(code, shape)


def _array(content: bytes) -> "NDArray[Any]":
    """Reads a `.npy` file. NumPy would allocate whatever its header says, so that is checked."""
    from numpy.lib import format as npy

    file = io.BytesIO(content)
    is_first_version = npy.read_magic(file) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if math.prod(shape) * dtype.itemsize != len(content) - file.tell():
        raise ValueError("an array does not have the size that it declares")
    return npy.read_array(io.BytesIO(content), allow_pickle=False)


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
