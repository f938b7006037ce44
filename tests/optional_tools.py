"""Skips each test that needs a package which is not installed.

With STRINGBP_TEST_ALL set, nothing may be missing, so a test that skips for that reason fails.
"""

import os
import re
from importlib.util import find_spec

import pytest

_NAMES_A_PACKAGE = re.compile(r"No module named '(\w+)|(\w+) is not installed; run: pip")
_NAMES_A_LACK = re.compile("not installed|could not import|needs ")


def _settle(report, path):
    if os.environ.get("STRINGBP_TEST_ALL"):
        if report.skipped and _NAMES_A_LACK.search(str(report.longrepr)):
            report.outcome, report.longrepr = "failed", f"may not be skipped: {report.longrepr}"
    elif report.failed:
        # A command or a snippet shows its error only in what it prints.
        text = "\n".join([str(report.longrepr), *(content for _, content in report.sections)])
        for name in (found[found.lastindex] for found in _NAMES_A_PACKAGE.finditer(text)):
            if name != "stringbp" and find_spec(name) is None:
                report.outcome = "skipped"
                report.longrepr = str(path), 1, f"Skipped: {name} is not installed"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    return _settle((yield), collector.path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    return _settle((yield), item.path)
