import pytest
from optional_tools import pytest_make_collect_report, pytest_runtest_makereport  # noqa: F401

from stringbp.cli import main


@pytest.fixture
def make_file(tmp_path):
    """Writes text or bytes, exactly as given, to a new file and returns its path."""

    def make(content, name="table.tsv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return make


@pytest.fixture
def run(capsys):
    """Runs a command line, checks its exit status, and returns its stdout and stderr."""

    def run_line(line, status=0):
        try:
            returned = main(line.split())
        except SystemExit as stop:
            returned = stop.code
        captured = capsys.readouterr()
        assert returned == status, captured.err
        return captured

    return run_line
