import itertools
import os
import re
import signal
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from stringbp import InputError, storage
from stringbp.storage import atomic_write, check_outputs, load_model, load_model_views, save_model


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
        patch.setattr(storage, "FORMAT_VERSION", 3)
        save_model(model, "table", {}, {})
    with pytest.raises(InputError, match=r"format 3.*upgrade"):
        load_model(model, "table")


def test_pickled_arrays_are_not_loaded(tmp_path):
    with zipfile.ZipFile(tmp_path / "model", "w") as archive:
        header = '{"version": 1, "kind": "table", "arrays": ["a"], "meta": {}}'
        archive.writestr("stringbp.json", header)
        with archive.open("a.npy", "w") as member:
            np.save(member, np.array([{}]))
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "model", "table")


@pytest.mark.parametrize("content", [b"", b"n", b"longer than before"])
def test_hard_links_survive(make_file, tmp_path, content):
    path = make_file("old")
    (tmp_path / "twin").hardlink_to(path)
    with pytest.raises(KeyboardInterrupt):
        write(path, content, then=KeyboardInterrupt)
    assert path.read_text() == "old"
    write(path, content)
    assert (tmp_path / "twin").read_bytes() == content
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_the_owner_survives(make_file):
    os.chown(path := make_file("old"), 1234, 5678)
    write(path, b"new")
    assert (path.stat().st_uid, path.stat().st_gid, path.read_text()) == (1234, 5678, "new")


@pytest.mark.parametrize("name", ["link", "/dev/../dev/stdout", "/dev/fd/1", "/proc/self/fd/1"])
def test_any_name_of_standard_output_keeps_the_log(make_file, tmp_path, name):
    (tmp_path / "link").symlink_to("/dev/stdout")
    if not (tmp_path / name).exists():
        pytest.skip(f"this system has no {name}")
    log = make_file("first ")
    code = f"from stringbp.storage import *\nwith atomic_write({name!r}) as f: f.write(b'next')"
    with log.open("ab") as stdout:
        subprocess.run([sys.executable, "-c", code], stdout=stdout, check=True, cwd=tmp_path)
    assert log.read_text() == "first next"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_termination_leaves_the_old_file_and_nothing_else(make_file, tmp_path, number):
    path = make_file("old")
    code = (
        f"from stringbp.storage import *\nsignal.signal({number:d}, signal.SIG_DFL)\n"
        f"with atomic_write({path.name!r}), atomic_write('other'): signal.raise_signal({number:d})"
    )
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -number
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_every_flipped_bit_of_the_directory_is_harmless_or_named(model, make_file):
    content, causes = model.read_bytes(), set()
    for place, bit in itertools.product(range(content.index(b"PK\1\2"), len(content)), range(8)):
        damaged = bytearray(content)
        damaged[place] ^= 1 << bit
        try:
            _, arrays = load_model(make_file(bytes(damaged), "damaged"), "table")
        except InputError as error:
            causes.add(re.search("is damaged|is not a stringbp model|$", str(error))[0])
        else:
            assert arrays["edit/weights"].tolist() == [[1, 2.5]]
    assert causes == {"is damaged", "is not a stringbp model"}


def test_an_array_that_lies_about_its_shape_is_damage(tmp_path):
    with zipfile.ZipFile(tmp_path / "model", "w") as archive:
        header = '{"version": 1, "kind": "table", "arrays": ["a"], "meta": {}}'
        archive.writestr("stringbp.json", header)
        with archive.open("a.npy", "w") as member:
            layout = {"descr": "<f8", "fortran_order": False, "shape": (10**15,)}
            np.lib.format.write_array_header_1_0(member, layout)
    with pytest.raises(InputError, match=r"damaged.*size that it declares"):
        load_model(tmp_path / "model", "table")


def test_views_of_a_model_equal_its_arrays(tmp_path):
    grid = np.arange(6).reshape(2, 3)
    kinds = ("u1", "u2", "u4", "i4", "f8", "f4", "i8", ">i4")
    arrays = {kind: grid.astype(kind) for kind in kinds}
    arrays |= {"flat": np.ones(3), "empty": np.ones((0, 2)), "transposed": grid.astype("i4").T}
    save_model(tmp_path / "model", "any", {}, arrays)
    _, views = load_model_views(tmp_path / "model", "any")
    for name, array in arrays.items():
        np.testing.assert_array_equal(np.asarray(views[name]), array, strict=True)
