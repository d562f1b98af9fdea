"""Which tests a run has, and what it says of them at its end."""

import pytest

from helpers.graft import SANITIZER_OPTIONS
from helpers.soak import IS_SOAK


def pytest_addoption(parser):
    parser.addoption(
        "--second-registry", action="store_true", help="use go-containerregistry's in place of distribution"
    )
    parser.addoption("--current-runc", action="store_true", help="use Debian unstable's runc in place of the system's")


def pytest_collection_modifyitems(config, items):
    unwanted = {
        "soak": not IS_SOAK,
        "first_registry": config.option.second_registry,
        "huge": bool(SANITIZER_OPTIONS),
        "installation": config.option.markexpr != "installation",
    }
    items[:] = [item for item in items if not any(unwanted.get(mark.name) for mark in item.iter_markers())]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)  # outermost, so that it has the last word
def pytest_terminal_summary(terminalreporter):
    yield
    # The figures for docs/reliability.md.
    for report in terminalreporter.getreports("passed") if IS_SOAK else []:
        for name, value in report.user_properties:
            terminalreporter.write_line(f"{report.head_line}: {name}: {value}")
    # pytest's own list names the helper that skipped, and not the test.
    for report in sorted(terminalreporter.getreports("skipped"), key=lambda report: report.nodeid):
        _, _, reason = report.longrepr
        terminalreporter.write_line(f"SKIPPED {report.nodeid}: {reason.removeprefix('Skipped: ')}")
