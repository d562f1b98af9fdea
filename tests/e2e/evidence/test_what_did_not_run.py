"""A cell passes only if all its commands and tests ran. The JUnit files come from the real producers."""

import subprocess
import textwrap

import pytest

from helpers import downloads
from helpers.archives import program_layer, symlink, tar
from helpers.cache import made_once
from helpers.checks import check, junit, statuses, writes

RACY = [{"check": "c", "case": "*racy", "reason": "Races", "until": "2999-01-01"}]


@pytest.fixture
def here(graft, base):
    """Runs shell text on this machine, where the producers are, and returns the cell's row."""

    def run(text, status, known_bad=()):
        path = f"{downloads.JUNIT_PRODUCERS.directory()}/bin:/usr/bin:/bin"
        cell = {"run": text, "junit": "out/*.xml", "workdir": str(graft.directory), "env": {"PATH": path}}
        [row] = check(graft, base.name, cell, flags=["--here"], status=status, **{"known-bad": list(known_bad)})
        assert row["status"] == ("failed" if status else "passed"), row["reason"]
        return row

    return run


def counts(row):
    return {status: count for status, count in row["tests"]["counts"].items() if count}


def write_tests(graft, **bodies):
    lines = [f"def test_{name}(request):\n{textwrap.indent(body, '    ')}\n" for name, body in bodies.items()]
    graft.write("test_it.py", "import os, pytest, signal, time\n" + "".join(lines))


PYTEST = "pytest -q --junitxml out/unit.xml test_it.py"


def test_a_known_bad_test_does_not_excuse_the_commands_after_it(graft, base, target):
    graft.write("t/unit", f"echo '{junit(racy='failure', fine='pass')}' > /tmp/unit.xml; exit 1")
    graft.write("t/accuracy", "exit 1")
    cell = {"name": "c", "mounts": [{"from": "t", "to": "/t"}], "workdir": "/t", "junit": "/tmp/*.xml"}

    def publish(text, status):
        keys = {"known-bad": RACY, "publish": {"to": target.name, "floating": ["latest"]}}
        graft.run("publish", graft.recipe(base.name, checks=[cell | {"run": text}], **keys), status=status)
        return graft.results()["checks"][0]["reason"]

    assert "|| [ $? -eq 1 -a -s " in publish("sh unit\nsh accuracy", status=3)
    assert not target.tags()
    assert "it exited with status 2" in publish("sh unit || [ $? -eq 1 ]\nexit 2", status=3)
    publish("sh unit", status=0)
    assert list(target.tags()) == ["latest"]


@pytest.mark.parametrize(
    "text, status",
    [
        (PYTEST, 0),
        (f"cd . && echo start; python -m {PYTEST} 2>&1 | tee log", 0),
        (f"{PYTEST} -n 2", 0),
        (f"{PYTEST} || [ $? -eq 1 ]\ntrue", 0),
        (f"{PYTEST} -x", 3),
        (f"PYTEST_ADDOPTS=--maxfail=1 {PYTEST}", 3),
        (f"{PYTEST} -x > /dev/null", 3),
        (f"{PYTEST} -x || [ $? -eq 1 ]", 3),
        (f"{PYTEST} --stepwise", 3),
        (f"PYTEST_ADDOPTS=-x {PYTEST} | tail -n 1", 3),
        (f"PYTEST_ADDOPTS=-x {PYTEST} -o junit_suite_name=unit > log", 3),
        (f"{PYTEST} --session-timeout 0.000001", 3),
        (f". $(dirname $(command -v pytest))/activate; . ./settings; {PYTEST}", 0),
        (f". ./both.sh\n{PYTEST}", 3),
        (f"command {PYTEST}\n{PYTEST}", 3),
        (f"find . -name test_it.py -exec {PYTEST} {{}} +\n{PYTEST}", 3),
        (f"{PYTEST}\npython accuracy.py", 3),
        (f"{PYTEST} && python accuracy.py", 3),
        (f"for each in a b; do {PYTEST}; done", 3),
        ("./both.sh", 3),
    ],
)
def test_pytest_with_a_known_bad_test(graft, here, text, status):
    write_tests(graft, racy="assert 0", later="pass")
    graft.write("both.sh", f"#!/bin/sh -e\n{PYTEST}\npython accuracy.py\n").chmod(0o755)
    graft.write("settings", "load() { hash -r; }; load\n")
    here(text, status, RACY)


def test_a_known_bad_test_that_takes_the_last_worker_down(graft, here):
    write_tests(graft, racy="os._exit(1)", later="pass")
    assert "never reached 100%" in here(f"{PYTEST} -n 1 --max-worker-restart 0", 3, RACY)["reason"]
    here(f"{PYTEST} -n 1", 0, RACY)


@pytest.mark.parametrize("known_bad", [[], [RACY[0] | {"case": "*"}]], ids=["plain", "all-excused"])
@pytest.mark.parametrize(
    "ending",
    [
        "pytest.exit('enough', returncode=0)",
        "pytest.exit('enough', returncode=1)",
        "os.kill(os.getpid(), signal.SIGINT); time.sleep(9)",
        "request.session.shouldstop = 'enough'",
        "request.session.shouldfail = 'enough'",
        "request.addfinalizer(lambda: pytest.exit('enough', returncode=0))",
        "os._exit(0)",
    ],
)
def test_a_pytest_run_that_ends_early_is_no_pass(graft, here, ending, known_bad):
    write_tests(graft, first="pass", ending=ending, never="assert 0")
    here(f"{PYTEST} -o junit_suite_name=unit || true", 3, known_bad)


@pytest.mark.parametrize(
    "flags, body, expected",
    [
        ("", "request.addfinalizer(lambda: 1 / 0); assert 0", {"failed": 1}),
        ("", "request.addfinalizer(lambda: 1 / 0)", {"error": 1}),
        ("", "pytest.xfail()", {"skipped": 1}),
        ("--reruns 2", "assert 0", {"failed": 1}),
        ("--reruns 2", "assert request.node.execution_count > 1", {}),
        ("--timeout 1", "time.sleep(60)", {"failed": 1}),
        ("-n 2", "os._exit(1)", {"error": 1}),
        ("", "for i in (0, 0, 1):\n with request.getfixturevalue('subtests').test(i=i): assert i", {"failed": 1}),
        ("", "for i in (1, 2):\n with request.getfixturevalue('subtests').test(i=i): assert i", {}),
    ],
)
def test_pytests_plugins_count_each_test_once(graft, here, flags, body, expected):
    write_tests(graft, fine="pass", subject=body)
    failures = expected.get("failed", 0) + expected.get("error", 0)
    row = here(f"{PYTEST} {flags} || true", 3 if failures else 0)
    assert counts(row) == {"passed": 2 - len(expected), **expected}
    for source in ("graft-results", "out"):
        assert len(graft.json("report", source, status=3 if failures else 0)["failures"]) == failures


@pytest.mark.parametrize(
    "tests, expected, status",
    [
        (["fine", "disabled", "skipping"], {"passed": 1, "skipped": 2}, 0),
        (["disabled"], {"skipped": 1}, 3),
        (["fine", "failing"], {"passed": 1, "failed": 1}, 3),
        (["fine", "absent"], {"passed": 1, "error": 1}, 3),
        (["failing", "dependent"], {"failed": 1, "error": 1}, 3),
    ],
)
def test_ctest(graft, here, tests, expected, status):
    definitions = {
        "fine": "add_test(fine true)",
        "failing": "add_test(failing false)\nset_tests_properties(failing PROPERTIES FIXTURES_SETUP f)",
        "dependent": "add_test(dependent true)\nset_tests_properties(dependent PROPERTIES FIXTURES_REQUIRED f)",
        "disabled": "add_test(disabled false)\nset_tests_properties(disabled PROPERTIES DISABLED ON)",
        "skipping": "add_test(skipping false)\nset_tests_properties(skipping PROPERTIES SKIP_RETURN_CODE 1)",
        "absent": "add_test(absent /no/such/program)",
    }
    graft.write("CTestTestfile.cmake", "".join(definitions[name] + "\n" for name in tests))
    assert counts(here("mkdir out; ctest --output-junit out/c.xml || true", status)) == expected


@pytest.fixture(scope="session")
def googletest(shared_directory):
    source = """#include <gtest/gtest.h>
        TEST(A, fine) {}
        TEST(A, racy) { EXPECT_TRUE(false); EXPECT_TRUE(false); }
        TEST(A, later) {}
        TEST(A, skipping) { GTEST_SKIP(); }
        TEST(A, DISABLED_off) {}"""

    def build(path):
        command = ["g++", "-xc++", "-", "-lgtest_main", "-lgtest", "-pthread", "-o", path]
        subprocess.run(command, input=source, text=True, check=True)

    return made_once(shared_directory / "googletest", build)


@pytest.mark.parametrize(
    "prefix, flags, expected, status",
    [
        ("", "", {"passed": 2, "known-bad": 1, "skipped": 2}, 0),
        ("", "--gtest_filter=*off", {"skipped": 1}, 3),
        ("", "--gtest_list_tests", {"known-bad": 1, "skipped": 4}, 3),
        ("", "--gtest_fail_fast", {"passed": 1, "known-bad": 1, "skipped": 3}, 3),
        ("GTEST_FAIL_FAST=1", "", {"passed": 1, "known-bad": 1, "skipped": 3}, 3),
    ],
)
def test_googletest(here, googletest, prefix, flags, expected, status):
    assert counts(here(f"{prefix} {googletest} --gtest_output=xml:out/g.xml {flags}", status, RACY)) == expected


@pytest.mark.parametrize(
    "flags, known_bad, expected, status",
    [
        ("", [], {"passed": 1, "failed": 1, "skipped": 1}, 3),
        ("", RACY, {"passed": 1, "known-bad": 1, "skipped": 1}, 0),
        ("-vf", RACY, {"known-bad": 1}, 3),
    ],
)
def test_unittest_xml_reporting(graft, here, flags, known_bad, expected, status):
    graft.write(
        "it.py",
        "import unittest\nclass A(unittest.TestCase):\n def test_a_racy(self): self.fail()\n"
        " def test_b(self): pass\n def test_c(self): self.skipTest('no')\n",
    )
    assert counts(here(f"python -m xmlrunner -o out {flags} it", status, known_bad)) == expected


@pytest.mark.parametrize(
    "suite, second, saying",
    [
        ('errors="1"', "", "it counts 1 as failed, and lists 0"),
        ('failures="2"', '<testcase name="racy"><failure/></testcase>', "it counts 2 as failed, and lists 1"),
        ('tests="3"', "", "it counts 3 tests, and lists 1"),
        ('tests="0"', "", "it counts no test as run"),
        ('tests="1" skipped="1"', "", "it counts no test as run"),
        ("", '<testcase name="b" status="fail"/>', "1 of 2 tests failed: b"),
    ],
)
def test_a_file_that_contradicts_itself_is_no_pass(graft, base, suite, second, saying):
    document = f'<testsuite {suite}><testcase name="a"/>{second}</testsuite>'
    cell = {"run": writes("/tmp/a.xml", document), "junit": "/tmp/a.xml"}
    [row] = check(graft, base.name, cell, status=3, **{"known-bad": RACY})
    assert saying in row["reason"]
    graft.run("report", graft.write("a.xml", document), status=3)


PIPES = {
    "false | cat": "failed",
    "true | false | cat": "failed",
    "{ false; echo x; } | cat": "failed",
    "x=$(false | cat)": "failed",
    "f() { false | cat; }; f": "failed",
    "if true; then false; fi |\n cat": "failed",
    "cat <<END | false | cat\na | b\nEND": "failed",
    "cat /dev/zero | false | head -c 1": "failed",
    "cat /dev/zero | head -c 1": "passed",
    "cat /dev/zero | cat | head -c 1": "passed",
    "while echo y; do :; done | head -n 1": "passed",
    "x=$(echo a | cat); (echo | cat); test $x = a": "passed",
    "false | cat || true": "passed",
    "! false | cat": "failed",
    "t() { echo FAILED; return 1; }; if t | grep FAILED; then exit 1; fi": "failed",
    "! cat /etc/passwd /none | grep root || exit 1": "failed",
    "cat /etc/passwd /none | grep root && exit 1; true": "failed",
    "f() { cat /etc/passwd /none | grep root; }; if f; then exit 1; fi": "failed",
    "if x=$(cat /etc/passwd /none | grep root); then exit 1; fi": "failed",
    "if false; then :; elif { false | cat; }; then exit 1; fi": "failed",
    "if echo a | grep b; then exit 1; fi; ! echo a | grep b # comment": "passed",
    "if cat /none | grep a; then exit 1; fi; echo a | grep a && true": "passed",
    "if [ $(grep none /etc/passwd | wc -l) = 0 ]; then true; else false; fi": "passed",
    "if cat <<END | grep -q a\na\nEND\nthen true; else false; fi": "passed",
    "if cat /dev/zero | head -c 1; then true; else false; fi": "passed",
    "f() { false | cat || true; }; f; until echo a | grep a; do :; done": "passed",
    "sh -c 'false | cat'": "error",
    "eval 'false | cat'": "error",
    "case a in b|a) echo x | cat;; esac": "passed",
    'test "$(echo \'a | b\' | cat)" = "a | b" # false | cat': "passed",
    "test $(echo 'a\\nb' | wc -l) = $(sh -c \"echo 'a\\nb'\" | wc -l)": "passed",
}


@pytest.fixture(scope="module")
def shells(make_base):
    dash = [program_layer("/usr/bin/dash"), tar(symlink("bin/sh", "/usr/bin/dash"))]
    return {
        "busybox": make_base(),
        "dash": make_base(*dash),
        "dash and bash": make_base(*dash, program_layer("/usr/bin/bash")),
    }


@pytest.mark.parametrize("shell", ["busybox", "dash and bash"])
def test_a_failure_in_a_pipe_fails_the_check_unless_sigpipe_caused_it(graft, shells, shell):
    cells = [{"name": str(i), "run": text} for i, text in enumerate(PIPES)]
    rows = check(graft, shells[shell].name, *cells, status=3)
    assert dict(zip(PIPES, statuses(rows).values(), strict=True)) == PIPES


def test_pipes_are_strict_in_a_setup_and_behind_a_list(graft, base):
    cells = [
        {"name": "setup", "setup": ["false | cat"], "run": "true"},
        {"name": "list", "run": ["sh", "-c", "false | cat"]},
    ]
    assert statuses(check(graft, base.name, *cells, status=3)) == {"setup": "error", "list": "failed"}


def test_with_no_shell_that_has_pipefail_a_pipe_is_refused(graft, shells):
    cells = [{"name": "pipe", "run": "true | cat"}, {"name": "none", "run": "echo 'a | b' || true"}]
    rows = check(graft, shells["dash"].name, *cells, status=3)
    assert statuses(rows) == {"pipe": "error", "none": "passed"}
    assert "COMMAND > log; cat log" in rows[0]["reason"]
