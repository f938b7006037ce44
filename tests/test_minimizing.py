"""L-BFGS against closed forms."""

import threading
import warnings

import numpy as np
import pytest
from pytest import approx

from stringbp.minimizing import minimize

CENTRE = np.array([3.0, -0.2, -5.0, 0.4, 1.5])
CURVATURES = np.array([1.0, 2.0, 0.5, 1.0, 30.0])


def bowl(point, gradient):
    gradient[:] = CURVATURES * (point - CENTRE)
    return 0.5 * gradient @ (point - CENTRE)


@pytest.mark.parametrize("l1", [0.0, 0.5])
def test_the_minimum_is_the_centre_shrunk_by_the_penalty(l1):
    expected = np.sign(CENTRE) * np.maximum(abs(CENTRE) - l1 / CURVATURES, 0)
    found = minimize(bowl, len(CENTRE), lambda _: False, l1)
    assert found == approx(expected, abs=1e-6)
    assert list(found == 0) == list(expected == 0)


def test_an_infinite_loss_shortens_the_step():
    def barrier(point, gradient):
        if point[0] >= 0.5:
            return np.inf
        gradient[0] = 1 / (0.5 - point[0]) - 4
        return -np.log(0.5 - point[0]) - 4 * point[0]

    assert 0 <= minimize(barrier, 1, lambda _: False)[0] < 0.5


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
@pytest.mark.parametrize("failing_call", range(1, 6))
def test_an_error_ends_the_run_at_once(error, failing_call):
    calls = []

    def count(result):
        calls.append(result)
        if len(calls) == failing_call:
            raise error
        return result

    with pytest.raises(error):
        minimize(lambda *arrays: count(bowl(*arrays)), len(CENTRE), lambda _: count(False))
    assert len(calls) == failing_call


def test_the_callbacks_run_on_the_callers_thread_under_its_warning_filters():
    seen = []

    def is_done(_):
        seen.append((threading.current_thread(), list(warnings.filters)))
        return True

    minimize(bowl, len(CENTRE), is_done)
    assert seen == [(threading.current_thread(), warnings.filters)]
