import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from stringbp import InputError, storage
from stringbp.storage import atomic_write, check_outputs, load_model, save_model


def write(path, content, then=None):
    with atomic_write(path) as file:
        file.write(content)
        if then:
            raise then


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(make_file, tmp_path):
    path = make_file("old")
    with pytest.raises(KeyboardInterrupt):
        write(path, b"new", then=KeyboardInterrupt)
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_permissions_and_links_survive(make_file, tmp_path):
    target = make_file("old")
    target.chmod(0o640)
    link = tmp_path / "link"
    link.symlink_to(target)
    write(link, b"new")
    assert link.is_symlink()
    assert target.read_text() == "new"
    assert target.stat().st_mode & 0o777 == 0o640


def test_a_new_file_has_the_usual_permissions(make_file, tmp_path):
    write(tmp_path / "new", b"")
    assert (tmp_path / "new").stat().st_mode == make_file("").stat().st_mode


def test_standard_output_is_appended_to_and_not_replaced(make_file):
    log = make_file("first ")
    code = "from stringbp.storage import *\nwith atomic_write('/dev/stdout') as f: f.write(b'next')"
    with log.open("ab") as stdout:
        subprocess.run([sys.executable, "-c", code], stdout=stdout, check=True)
    assert log.read_text() == "first next"


def test_outputs_are_checked_without_being_touched(make_file, tmp_path):
    train = make_file("a\tb\n")
    (tmp_path / "link").symlink_to(train)
    check_outputs([tmp_path / "out", os.devnull, os.devnull], [train])
    for outputs, message in [
        ([tmp_path / "link"], "is also an input"),
        ([tmp_path / "out", tmp_path / "out"], "is also another output"),
        ([tmp_path / "absent" / "out"], "No such file or directory"),
        ([train / "out"], "Not a directory"),
        ([tmp_path], "Is a directory"),
    ]:
        with pytest.raises(InputError, match=message):
            check_outputs(outputs, [train])
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link", "table.tsv"]


@pytest.fixture
def model(tmp_path):
    arrays = {"edit/weights": np.float32([[1, 2.5]]), "ids": np.arange(0)}
    save_model(tmp_path / "model", "table", {"columns": ["ä"]}, arrays)
    return tmp_path / "model"


def test_a_model_comes_back_as_saved(model, tmp_path):
    meta, arrays = load_model(model, "table")
    assert meta == {"columns": ["ä"]}
    assert arrays["edit/weights"].tolist() == [[1, 2.5]]
    assert arrays["edit/weights"].dtype == np.float32
    assert arrays["ids"].shape == (0,)
    save_model(tmp_path / "again", "table", meta, arrays)
    assert (tmp_path / "again").read_bytes() == model.read_bytes()


def test_foreign_files_are_refused(make_file, tmp_path):
    np.savez(tmp_path / "other.npz", a=[1])
    for path in (make_file("a\tb\n"), make_file("", "empty"), tmp_path / "other.npz"):
        with pytest.raises(InputError, match="is not a stringbp model"):
            load_model(path, "table")


def test_damage_is_noticed(model, make_file):
    content = model.read_bytes()
    changed = content.replace(np.float32(2.5).tobytes(), np.float32(3).tobytes())
    for damaged in (content[:-30], content[:40], changed):
        with pytest.raises(InputError, match="damaged or cut short"):
            load_model(make_file(damaged), "table")


def test_another_kind_and_a_newer_format_are_refused(model, monkeypatch):
    with pytest.raises(InputError, match="of kind 'table'; give a 'tagger' model"):
        load_model(model, "tagger")
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", 2)
        save_model(model, "table", {}, {})
    with pytest.raises(InputError, match=r"format 2.*upgrade"):
        load_model(model, "table")


def test_pickled_arrays_are_not_loaded(tmp_path):
    with zipfile.ZipFile(tmp_path / "model", "w") as archive:
        header = '{"version": 1, "kind": "table", "arrays": ["a"], "meta": {}}'
        archive.writestr("stringbp.json", header)
        with archive.open("a.npy", "w") as member:
            np.save(member, np.array([{}]))
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "model", "table")
