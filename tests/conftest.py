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


@pytest.fixture
def complete(make_file, run, tmp_path, monkeypatch):
    """Completes the first of some files, named by keywords such as `new_tsv`, at low effort."""
    monkeypatch.chdir(tmp_path)

    def run_on(options="", status=0, **files):
        paths = [make_file(text, name.replace("_", ".")).name for name, text in files.items()]
        effort = "" if "--model" in options else "--effort low"
        tables = " --train ".join(paths)
        return run(f"complete {tables} {options} {effort} --jobs 1", status)

    return run_on
