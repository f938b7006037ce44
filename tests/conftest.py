import pytest


@pytest.fixture
def make_file(tmp_path):
    """Writes text or bytes, exactly as given, to a new file and returns its path."""

    def make(content, name="table.tsv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return make
