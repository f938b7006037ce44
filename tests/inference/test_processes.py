"""Threads, processes, memory, interrupts, and the work that a batch does."""

import gc
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from oracles import Table, contextual_spec

import stringbp as sbp


def token_graph():
    edit = sbp.EditDistance(["sch", "ch", "a"])
    graph = sbp.FactorGraph()
    graph.add_factor(edit, "x", "y")
    graph.add_factor(sbp.Concat(), "y", "suffix", "word")
    graph.add_factor(sbp.NgramModel([("a", "ch")], 2), "suffix")
    graph.observe("x", ("sch", "a"))
    return graph


def test_graphs_and_beliefs_cross_to_a_spawned_process():
    graph = token_graph()
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as pool:
        beliefs = pool.submit(graph.infer, 10).result()
    assert beliefs["word"].best(10) == graph.infer(10)["word"].best(10)


def test_threads_can_share_a_new_graph():
    graph = token_graph()
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: graph.infer(20)["word"].best(20), range(8)))
    assert results == [token_graph().infer(20)["word"].best(20)] * 8


@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer holds on to freed memory")
@pytest.mark.skipif(not Path("/proc/self/statm").exists(), reason="needs Linux")
def test_memory_stays_flat_without_the_cycle_collector():
    edit = sbp.EditDistance("0123456789")
    graph = sbp.FactorGraph()
    graph.add_factor(edit, "x", "y")
    graph.add_factor(edit, "y", "z")

    def megabytes_after(calls):
        for call in range(calls):
            edit.send(str(call), 1)
            if call % 50 == 0:
                graph.observe("x", str(call))
                graph.infer(2, threads=1)
        return (
            int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6
        )

    gc.disable()
    try:
        before = megabytes_after(2000)
        assert megabytes_after(100_000) < before + 2
    finally:
        gc.enable()


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_the_kernels(threads):
    transducer = contextual_spec(np.random.default_rng(0), "abcd").transducer().with_tolerance(0)
    timer = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    with pytest.raises(KeyboardInterrupt):  # Left alone, this runs for hours.
        transducer.send_many(["abcd" * 100] * 1000, 10_000, threads=threads)
    timer.join()


def test_a_product_that_outgrows_its_budget_is_refused():
    def counter(size):
        arcs = [(s, (s + 1) % size, "a", 1) for s in range(size)]
        return sbp.Acceptor.from_arcs(arcs * 100, {0: 1})

    with pytest.raises(sbp.BudgetError, match="arcs"):
        counter(101) * counter(103)


def test_each_step_of_a_batch_is_one_call_and_nothing_is_sent_twice():
    calls = []

    class Counted(Table):
        @classmethod
        def propose_batch(cls, jobs, k, threads):
            calls.append(len(jobs))
            return super().propose_batch(jobs, k, threads)

    graph = sbp.FactorGraph()
    for names in ("ax", "bx", "ay", "xy", "az"):
        graph.add_factor(Counted({("s", "s"): 1}), *names)
    graph.observe("a", "s")
    graph.observe("b", "s")
    sbp.infer_many([graph] * 10, 5)
    assert calls == [20, 30, 10]  # To y and z; to x; and back to y.


def test_results_do_not_depend_on_the_order_in_which_tokens_were_seen():
    program = """
import sys, stringbp as sbp
sbp.Alphabet(list(sys.argv[1]), "token")
graph, edit = sbp.FactorGraph(), sbp.EditDistance(list("abcd"))
graph.add_factor(edit, "x", "y")
graph.add_factor(edit, "y", "z")
graph.observe("x", tuple("dcab"))
print([graph.infer(k)["z"].best(30) for k in (30, None)])
"""
    first, second = (
        subprocess.run([sys.executable, "-c", program, order], capture_output=True, check=True)
        for order in ("abcd", "dbca")
    )
    assert first.stdout == second.stdout
