"""Work on a real cluster of two processes gives what one process gives."""

import logging
import os
import random
import signal
import socket
import time
from collections import Counter
from itertools import count
from pathlib import Path
from unittest import mock

import dask.config
import pytest
from distributed import Client, LocalCluster

import stringbp as sbp
from stringbp.cluster import map_on
from stringbp.completion import predicting, solver
from stringbp.storage import load_model

# Dask leaves some of its sockets to the garbage collector when a worker dies.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")

RANDOM = random.Random(0)
STEMS = [" ".join(RANDOM.choices(["a", "ai", "k", "l", "sch", "t"], k=5)) for _ in range(400)]
KNOWN = [{"base": stem, "past": f"{stem} te", "part": f"ge {stem} t"} for stem in STEMS[:30]]
ASKED = [{"base": stem, "past": None, "part": None} for stem in STEMS[30:]]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with (
        # Dask's own handler would write to a stream that an earlier test has captured and closed.
        mock.patch.object(logging.getLogger("distributed"), "handlers", [logging.NullHandler()]),
        dask.config.set({"temporary-directory": str(tmp_path_factory.mktemp("dask"))}),
        LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
    ):
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster, set_as_default=False) as client:
        client.wait_for_workers(2)
        yield client


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model"
    sbp.TableModel(jobs=1).fit(sbp.Table.from_records(KNOWN, segmented="all")).save(path)
    return path


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    for module in (predicting, solver):
        monkeypatch.setattr(module, "HOLES_IN_BATCH", 20)


def kill_a_worker(client):
    os.kill(min(client.run(os.getpid).values()), signal.SIGKILL)


class Logged:
    """Work that notes in a file each process that unpacks it."""

    def __init__(self, log):
        self.log = log

    def __setstate__(self, state):
        with Path(state["log"]).open("a") as log:
            print(os.getpid(), file=log)

    def __call__(self, number):
        time.sleep(0.02)  # Dask may leave instant tasks all to the worker that has the work.
        return number, os.getpid()


def test_work_travels_once_to_each_worker_and_items_are_taken_as_needed(client, tmp_path):
    numbers = count()
    results = map_on(client, Logged(tmp_path / "log"), numbers)
    order, processes = zip(*(next(results) for _ in range(60)), strict=True)
    results.close()
    assert order == tuple(range(60))
    assert next(numbers) < 70
    unpacked = Counter(map(int, (tmp_path / "log").read_text().split()))
    assert unpacked == dict.fromkeys(processes, 1)
    assert set(processes) == set(client.run(os.getpid).values())


def test_rows_get_the_same_answers_though_a_worker_is_killed(client, saved):
    def kill_midway(stage, done, total):
        if done == 100:
            kill_a_worker(client)

    table, before = sbp.Table.from_records(ASKED, segmented="all"), client.run(os.getpid)
    alone = sbp.TableModel.load(saved, jobs=1).predict(table, 3)
    shared = sbp.TableModel.load(saved, client=client).predict(table, 3, progress=kill_midway)
    assert len(alone) == 2 * len(ASKED)
    assert list(shared.items()) == list(alone.items())
    assert client.run(os.getpid, on_error="ignore") != before


def test_the_command_streams_through_a_scheduler(client, saved, run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sbp.Table.from_records(ASKED[:100]).write("t.csv")
    command = f"complete t.csv --model {saved} --candidates"
    alone = run(f"{command} alone.tsv")
    monkeypatch.delattr(
        solver.Solver, "solve_flat"
    )  # So the rows cannot be solved in this process.
    assert run(f"{command} shared.tsv --scheduler {client.scheduler.address}") == alone
    assert Path("shared.tsv").read_bytes() == Path("alone.tsv").read_bytes()


@pytest.mark.parametrize("by_sounds", [False, True], ids=["affixes", "hidden layers"])
def test_the_fold_models_learn_the_same_though_a_worker_is_killed(client, tmp_path, by_sounds):
    def kill_midway(stage, done, total):
        if stage == "learning":
            totals.add(total)
            if done == 2 and not by_sounds:
                kill_a_worker(client)

    sounds = [{"latin": stem, "capital": stem.upper()} for stem in STEMS[:30]]
    table, totals = sbp.Table.from_records(sounds if by_sounds else KNOWN, segmented="all"), set()
    sbp.TableModel(jobs=1).fit(table).save(tmp_path / "alone")
    sbp.TableModel(jobs=1, client=client).fit(table, progress=kill_midway).save(tmp_path / "shared")
    assert totals == {8}  # One step for each fold model that came back.
    assert (tmp_path / "shared").read_bytes() == (tmp_path / "alone").read_bytes()
    assert len(load_model(tmp_path / "shared", "table-model")[1]["hidden_keys"]) >= by_sounds


def shorten_training():
    from stringbp.neural import training

    training._MOST_VISITS = 200


def test_the_members_of_an_ensemble_learn_the_same(client, tmp_path, monkeypatch):
    client.run(shorten_training)
    monkeypatch.setattr("stringbp.neural.training._MOST_VISITS", 200)
    table = sbp.Table.from_records(KNOWN[:10], segmented="all")
    sbp.TableModel(factor="bilstm", jobs=1).fit(table).save(tmp_path / "alone")
    monkeypatch.delattr(
        "stringbp.neural.training.MemberTrainer"
    )  # So none can train in this process.
    sbp.TableModel(factor="bilstm", jobs=1, client=client).fit(table).save(tmp_path / "shared")
    assert (tmp_path / "shared").read_bytes() == (tmp_path / "alone").read_bytes()


def test_the_networks_of_a_decoder_learn_the_same(client, tmp_path):
    roots = [a + b + c for a in ("ta", "ki") for b in ("lo", "ne", "sa") for c in ("", "pi")]
    table = sbp.Table.from_records({"one": root, "many": root + root} for root in roots)
    for name, where in (("here", None), ("there", client)):
        factor = sbp.DecoderFactor(members=2, steps=20)
        sbp.TableModel(factor=factor, client=where).fit(table).save(tmp_path / name)
    assert (tmp_path / "here").read_bytes() == (tmp_path / "there").read_bytes()


def test_an_error_on_a_worker_is_raised_here(client):
    with pytest.raises(sbp.InputError, match="threads must be a positive integer, not 0"):
        list(map_on(client, sbp.threads.thread_count, [1, 0]))


def test_a_tasks_os_error_is_not_blamed_on_the_scheduler(client, tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        list(map_on(client, os.stat, [tmp_path / "absent"]))


def test_workers_need_the_same_release(client, tmp_path, monkeypatch):
    (older := tmp_path / "stringbp-0.0.dist-info").mkdir()
    (older / "METADATA").write_text("Name: stringbp\nVersion: 0.0\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(sbp.StringBPError, match=r"does not have stringbp 0\.0; install it there"):
        next(map_on(client, abs, [1]))


def test_an_address_without_a_scheduler(run):
    with socket.socket() as ours, dask.config.set({"distributed.comm.timeouts.connect": "0.1s"}):
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        (error,) = run(f"complete t.csv --scheduler {address}", status=1).err.splitlines()
    assert f"no Dask scheduler answers at {address}" in error
    assert "unknown address scheme" in run("complete t.csv --scheduler no://x", status=1).err
