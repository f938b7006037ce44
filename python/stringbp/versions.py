"""Which stringbp this is, and which OpenFst it runs on."""

import os
import re
from importlib.metadata import version

from stringbp import _core

# OpenFst states its release nowhere. Its library's file name holds the number of its interface.
_OPENFST_RELEASES = {"22": "1.7.9", "25": "1.8.2", "26": "1.8.3 or 1.8.4"}


def describe_versions() -> str:
    """Returns a line for stringbp, and one for OpenFst with the library that is loaded."""
    path = os.path.realpath(os.fsdecode(_core.openfst_path()))
    return f"stringbp {version('stringbp')}\nOpenFst {openfst_release(path)} ({path})"


def openfst_release(path: str) -> str:
    """From a library's name, such as `libfst.so.22.0.0` or `libfst.26.dylib`."""
    interface = re.search(r"\.(\d+)[.\d]*(?:\.dylib)?$", path)
    return _OPENFST_RELEASES.get(interface[1] if interface else "", "of an unknown release")
