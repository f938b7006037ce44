"""Optional dependencies."""

from importlib.util import find_spec

from stringbp.errors import StringBPError


def require(package: str, extra: str) -> None:
    """Raises an error that gives the install command, unless `package` can be imported."""
    if find_spec(package) is None:
        raise StringBPError(f"{package} is not installed; run: pip install 'stringbp[{extra}]'")
