"""What one cell can have: mounts, setup and teardown, metrics, JUnit, kept files and secrets."""

import base64
import json
import re
import signal
import xml.etree.ElementTree as ElementTree

import pytest

from helpers.archives import directory, file, tar
from helpers.checks import check, junit, writes
from helpers.git import commit
from helpers.host import Sleep, free_port, is_running
from helpers.machine import eventually


def kept(graft):
    root = graft.directory / "graft-results/kept"
    return {str(path.relative_to(root)): path.read_text() for path in root.rglob("*") if path.is_file()}


def test_a_copy_is_thrown_away_and_a_host_mount_is_not(machine, make_base):
    base = make_base(config={"User": "jenkins"})
    machine.write("tree/a", "a\n")
    machine.write("models/m", "m\n").parent.chmod(0o777)
    mounts = [
        {"from": "tree", "to": "/w"},
        {"host": ["absent", "models"], "to": "/models"},
        {"host": "absent", "to": "/none", "optional": True},
        {"from": "tree/a", "to": "/etc/one", "read-only": True},
    ]
    script = (
        "cat a /models/m /etc/one; echo x > a; touch /models/new; test ! -e /none; "
        "if touch /etc/one 2>/dev/null; then false; fi"
    )
    check(machine, base.name, *[{"name": name, "mounts": mounts, "workdir": "/w", "run": script} for name in "cd"])
    assert machine.log("c") == machine.log("d") == "a\nm\na\n"
    assert (machine.directory / "tree/a").read_text() == "a\n" and (machine.directory / "models/new").exists()
    assert machine.leftovers() == []


def test_a_mount_can_come_from_a_git_input_and_a_missing_one_is_named(graft, base):
    commit(graft.directory / "repo", {"tools/t.sh": "#!/bin/sh\necho pinned"})
    graft.write("repo/tools/t.sh", "edited")
    found, absent = check(
        graft,
        base.name,
        {"mounts": [{"from": "${{ inputs.r.tree }}/tools", "to": "/t"}], "run": "/t/t.sh"},
        {"name": "d", "mounts": [{"host": ["/no/a", "/no/b"], "to": "/m"}], "run": "true"},
        inputs={"r": {"git": {"url": "repo"}}},
        status=3,
    )
    assert found["status"] == "passed" and graft.log("c") == "pinned\n"
    assert absent["status"] == "error" and "/no/a or /no/b" in absent["reason"]


def test_a_server_lives_from_setup_to_teardown_and_no_longer(machine, base):
    port = free_port()
    [result] = check(
        machine,
        base.name,
        {
            "setup": [f"echo up > /tmp/index.html; httpd -p {port} -h /tmp", {"run": "echo $A", "env": {"A": "setup"}}],
            "run": f"wget -qO- http://127.0.0.1:{port}/",
            "teardown": ["false", f"wget -qO- http://127.0.0.1:{port}/"],
        },
    )
    assert machine.log("c") == "setup\nup\nup\n" and set(result["timings"]) == {"setup", "run", "teardown"}
    assert result["status"] == "passed" and "command 1 of its teardown exited with status 1" in machine.last_stderr
    assert not is_running(f"httpd -p {port} ")


def test_a_background_process_may_go_on_printing(graft, base):
    chatter = (
        "(i=0; while [ $i -lt 3000 ]; do echo $i $PATH$PATH; i=$((i+1)); done; "
        "sleep 0.3; echo late; touch /tmp/alive) &"
    )
    check(
        graft, base.name, {"setup": [chatter], "run": "until [ -e /tmp/alive ]; do sleep 0.05; done", "timeout": "20s"}
    )


@pytest.mark.parametrize(
    "phases, status, saying",
    [
        (
            lambda _: {"setup": ["touch /tmp/f; exit 4", "echo never"], "run": "echo never"},
            "error",
            "command 1 of its setup exited with status 4",
        ),
        (
            lambda sleep: {"setup": ["touch /tmp/f", {"run": f"{sleep}", "timeout": "1s"}], "run": "echo never"},
            "error",
            "timed out after 1 s",
        ),
        (
            lambda sleep: {"setup": [f"touch /tmp/f; busybox setsid {sleep} &"], "run": f"{sleep}", "timeout": "1s"},
            "failed",
            "timed out after 1 s",
        ),
    ],
    ids=["setup fails", "setup times out", "run times out"],
)
def test_teardown_and_keep_follow_any_failure(graft, base, phases, status, saying):
    sleep = Sleep()
    [result] = check(
        graft,
        base.name,
        {
            **phases(sleep),
            "teardown": ["ls /tmp; grep -h ^Name:.sleep /proc/[0-9]*/status || true"],
            "keep": ["/tmp/f"],
        },
        status=3,
    )
    assert result["status"] == status and saying in result["reason"]
    assert graft.log("c") == "f\n" and kept(graft) == {"c/tmp/f": ""} and sleep.is_gone()


def test_an_interrupt_still_tears_down_and_a_kill_leaves_no_process(graft, base):
    sleep = Sleep()
    recipe = graft.recipe("scratch", checks=[{"name": "c", "run": f"{sleep}", "teardown": ["echo tidied"]}])
    for number, status in [(signal.SIGINT, 130), (signal.SIGKILL, -9)]:
        process = graft.start("check", base.name, "--recipe", recipe)
        eventually(sleep.has_started)
        process.send_signal(number)
        assert process.wait(30) == status and ("tidied" in graft.log("c")) == (status == 130)
        eventually(sleep.is_gone)
        assert not (graft.directory / "graft-results/result.json").exists()


def test_metrics_come_from_json_files_and_from_patterns(graft, base):
    metrics = [
        {"name": "score", "file": "out/*.json", "at": "/results/a~1b,c", "min": 0.9, "max": 1},
        {"name": "rate", "file": "/tmp/out/1.json", "at": "/rate", "scale": 0.01, "unit": "share"},
        {"name": "speed", "pattern": r"speed: (\S+)", "better": "higher", "tolerance": "5%"},
        {"name": "loss", "file": "log", "pattern": r"\d+\.\d+", "max": 3},
        {"name": "off", "if": "", "pattern": "x"},
    ]
    [result] = check(
        graft,
        base.name,
        {
            "workdir": "/tmp",
            "setup": ["mkdir out", writes("out/1.json", '{"results": {"a/b,c": 0.9}, "rate": "62.5", "other": NaN}')],
            "run": "echo speed: 1; sleep 0.1; echo speed: 2.5e3 >&2; echo 9.5 then 2.5 > log",
            "metrics": metrics,
        },
    )
    assert {m["name"]: m["value"] for m in result["metrics"]} == {
        "score": 0.9,
        "rate": 0.625,
        "speed": 2500,
        "loss": 2.5,
    }
    assert result["metrics"][2]["tolerance"] == 0.05 and result["metrics"][3]["better"] == "lower"


def test_no_score_is_no_pass(graft, make_base):
    base = make_base(tar(directory("old"), file("old/a.json", '{"s": 1}')))
    graft.write("given/a.json", '{"s": 1}')
    cases = {
        "below the minimum of 0.9": writes("/tmp/a.json", {"s": 0.89}),
        "above the maximum of 1": writes("/tmp/a.json", {"s": 75}),
        "null": writes("/tmp/a.json", {"s": None}),
        "not finite": writes("/tmp/a.json", '{"s": Infinity}'),
        "nothing at /s": writes("/tmp/a.json", {}),
        "not a finite number": writes("/tmp/a.json", {"s": True}),
        "/tmp/a.json": writes("/tmp/a.json", '{"s": 1'),
        "no file matches": "true",
        "several files": "cat /old/a.json > /tmp/a.json; cat /old/a.json > /tmp/b.json",
        "did not write": "mv /old/a.json /old/b; mv /old/b /old/a.json",
        "not write /given": "true",
    }
    checks = [
        {
            "name": saying,
            "run": run,
            "mounts": [{"from": "given", "to": "/given"}],
            "metrics": [
                {
                    "name": "s",
                    "at": "/s",
                    "min": 0.9,
                    "max": 1,
                    "file": {"did not write": "/old/*", "not write /given": "/given/*"}.get(saying, "/tmp/*.json"),
                }
            ],
        }
        for saying, run in cases.items()
    ]
    checks += [
        {"name": "no line", "run": "echo s=", "metrics": [{"name": "s", "pattern": r"s=(\d+)"}]},
        {"name": "'nan' is not", "run": "echo s=1; echo s=nan", "metrics": [{"name": "s", "pattern": r"s=(\w+)"}]},
    ]
    results = check(graft, base.name, *checks, status=3)
    assert len(results) == len(checks)
    for result in results:
        assert (
            result["status"] == "failed" and "the metric 's'" in result["reason"] and result["name"] in result["reason"]
        )


def test_files_are_read_inside_the_container_whatever_their_links_say(graft, base):
    private = graft.write("private.json", '{"s": 1}')
    [result] = check(
        graft,
        base.name,
        {
            "run": f"mkdir -p /tmp/o/d; ln -s {private} /tmp/o/a.json; ln -s /etc/base /tmp/o/b; "
            "mkfifo /tmp/o/p; ln -s l /tmp/o/l; echo c > /tmp/o/d/c",
            "metrics": [{"name": "s", "file": "/tmp/o/a.json", "at": "/s"}],
            "keep": ["/tmp/o", "/absent/*"],
        },
        status=3,
    )
    assert kept(graft) == {"c/tmp/o/b": "from the base", "c/tmp/o/d/c": "c\n"}
    assert result["kept"] == ["kept/c/tmp/o/b", "kept/c/tmp/o/d/c"] and "no file matches" in result["reason"]


def test_junit_gates_even_if_the_harness_exits_with_0(graft, base):
    reports = {
        "good": junit(a="pass", b="skipped"),
        "1 of 2 tests failed: t.A::b": junit(a="pass", b="error"),
        "no test ran": junit(a="skipped"),
        "XML": junit(a="pass")[:-20],
        "junit: no test": '<testsuite><testcase name="DISABLED_a" status="notrun"/></testsuite>',
        "failed: s": '<testsuite name="s"><error/><testcase name="a"/></testsuite>',
    }
    rows = check(
        graft,
        base.name,
        *[{"name": name, "run": writes("/tmp/j.xml", text), "junit": "/tmp/j.xml"} for name, text in reports.items()],
        {"name": "no file", "run": "true", "junit": "/tmp/j.xml"},
        status=3,
    )
    assert rows[0]["status"] == "passed" and rows[0]["tests"]["counts"]["skipped"] == 1
    for row in rows[1:]:
        assert row["status"] == "failed" and row["name"] in row["reason"]
    cases = list(ElementTree.parse(graft.directory / "graft-results/junit.xml").iter("testcase"))
    assert len(cases) == len(rows) + 8 and sum(case.find("failure") is not None for case in cases) == 6


def test_a_secret_is_passed_in_and_written_nowhere(graft, base, target):
    secret = 'hf_s3cr"et<&/x'
    graft.env["TOKEN"] = secret
    script = f"""test "$TOKEN" = "$(cat /tmp/expected)"; echo "a $TOKEN b"; echo -n "$TOKEN" | busybox base64 >&2
        echo -n "$TOKEN" | head -c 5; sleep 0.1; echo "$TOKEN" | busybox tail -c +6; echo "$TOKEN" > /tmp/k.log
        echo '{junit(a="failure").replace('"m"', '"hf_s3cr&quot;et&lt;&amp;/x"')}' > /tmp/j.xml"""
    graft.write("expected", secret)
    recipe = graft.recipe(
        base.name,
        publish={"to": target.name, "floating": ["latest"]},
        checks=[
            {
                "name": "c",
                "secrets": ["TOKEN", "UNSET"],
                "gate": False,
                "run": ["sh", "-e", "/tmp/script"],
                "junit": "/tmp/j.xml",
                "keep": ["/tmp/k.log", "/tmp/j.xml"],
                "mounts": [
                    {"host": "expected", "to": "/tmp/expected"},
                    {"host": str(graft.write("script", script)), "to": "/tmp/script"},
                ],
                "metrics": [{"name": "m", "pattern": "a (.*) b"}],
            },
            {"name": "d", "run": 'test -z "$TOKEN"'},
        ],
    )
    done = graft.run("publish", recipe, "--json")
    assert graft.log("c").count("***") == 3 and kept(graft)["c/tmp/k.log"] == "***\n" and "UNSET" in done.stderr
    assert graft.results()["checks"][0]["tests"]["cases"][0]["message"] == "***"
    written = [
        path.read_bytes()
        for top in (graft.store, graft.directory / "graft-results")
        for path in top.rglob("*")
        if path.is_file() and not path.is_symlink()
    ]
    for text in [*written, done.stdout.encode(), done.stderr.encode(), json.dumps(target.config()).encode()]:
        assert b"s3cr" not in text and base64.b64encode(secret.encode())[:16] not in text


def test_a_long_secret_is_masked_inside_other_text_and_in_a_parameter(graft, base):
    secret = graft.env["TOKEN"] = "github_pat_" + "0123456789abcdef" * 5
    check(
        graft,
        base.name,
        {
            "secrets": ["TOKEN"],
            "env": {"COPY": "${{ params.p }}"},
            "run": "echo $TOKEN | busybox base64; echo -n user:$TOKEN | busybox base64 -w0",
        },
        params={"p": secret},
    )
    assert graft.log("c").count("***") >= 2
    assert not re.search(r"\w{12}", graft.log("c")) and secret not in json.dumps(graft.results())


@pytest.mark.parametrize(
    "keys, saying",
    [
        ({"metrics": [{"name": "m", "file": "f", "at": "/a", "min": ""}]}, "'min'"),
        ({"metrics": [{"name": "m", "file": "f", "at": "/a", "min": "null"}]}, "'min'"),
        ({"metrics": [{"name": "m", "file": "f", "at": "a"}]}, "JSON Pointer"),
        ({"metrics": [{"name": "m", "pattern": "("}]}, "missing )"),
        ({"metrics": [{"name": "m", "pattern": "a", "min": 2, "max": 1}]}, "nothing could pass"),
        ({"mounts": [{"to": "/a"}]}, "either 'from' or 'host'"),
        ({"mounts": [{"from": "shipped://resnet5.py", "to": "/a"}]}, "resnet50.py"),
        ({"junit": []}, "'junit' is empty"),
        ({"secrets": ["A=b"]}, "names of the host's variables"),
        ({"setup": ["echo ${{ params.a }}"]}, "shell text"),
    ],
)
def test_a_bad_cell_is_refused_with_its_line(graft, keys, saying):
    graft.fails(
        "matrix",
        graft.recipe("scratch", params={"a": ""}, checks=[{"name": "c", "run": "true", **keys}]),
        saying=["recipe.yaml:", saying],
    )


def test_repro_opens_a_cell_as_it_ran(graft, base):
    graft.write("tree/a", "a")
    graft.env["TOKEN"] = "s3cret"
    recipe = graft.recipe(
        base.name,
        checks=[
            {
                "name": "c",
                "matrix": [{"id": "one"}, {"id": "two"}],
                "env": {"ID": "${{ matrix.id }}"},
                "secrets": ["TOKEN"],
                "mounts": [{"from": "tree", "to": "/w"}],
                "workdir": "/w",
                "run": "false",
            }
        ],
    )
    graft.run("publish", recipe, status=3)
    probe = ["--", "sh", "-c", "test -r $GRAFT_KNOWN_BAD && echo $ID $PWD $TOKEN $(cat a); echo b >> a"]
    assert graft.out("repro", recipe, "--cell", "one", *probe) == "one /w s3cret a"
    assert graft.out("repro", "graft-results/result.json", "--cell", "two", *probe) == "two /w s3cret a"
    assert graft.out("repro", "graft-results/result.json", "--cell", "two", *probe) == "two /w s3cret ab"
    assert not [path for path in graft.store.rglob("*.json") if "s3cret" in path.read_text()]
    graft.fails("repro", recipe, "--cell", "tow", status=125, saying="two")
    graft.run("rm", *graft.out("ps", "-aq").split())
