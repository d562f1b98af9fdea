"""Checks, in real containers."""

import os
from pathlib import Path

import pytest

from helpers.archives import directory, file, tar
from helpers.checks import check
from helpers.graft import digest_of
from helpers.host import Sleep
from helpers.server import Reply


def test_a_check_runs_as_the_images_user_with_its_environment(graft, make_base):
    base = make_base(
        tar(directory("work"), directory("work/sub")),
        config={
            "User": "jenkins",
            "WorkingDir": "/work",
            "Env": ["A=image", "B=image", "C=image"],
            "Entrypoint": ["false"],
        },
    )
    graft.env["HOST_ONLY"] = "leak"
    check(
        graft,
        base.name,
        {
            "run": 'id; echo "$HOME $PWD $A $B $C $HOST_ONLY." >/dev/stdout; umask',
            "env": {"C": "check"},
            "workdir": "sub",
        },
        container={"env": {"B": "container", "C": "container"}},
    )
    assert graft.log("c").splitlines() == [
        "uid=1000(jenkins) gid=1001(jenkins) groups=44(video),1001(jenkins)",
        "/home/jenkins /work/sub image container check .",
        "0022",
    ]


def test_the_result_names_the_digest_and_each_check(graft, base):
    [result] = check(graft, base.name, {"name": "a/b c", "run": "echo out; echo err >&2"})
    assert graft.results()["image"] == f"{base.name}@{base.tags()['latest']}"
    assert sorted((graft.directory / "graft-results" / result.pop("log")).read_text().split()) == ["err", "out"]
    assert result.pop("seconds") > 0
    assert (
        result.items()
        >= {
            "name": "a/b c",
            "cell": "",
            "status": "passed",
            "reason": "",
            "metrics": [],
            "gate": True,
            "exit_code": 0,
        }.items()
    )
    assert graft.results()["host"] == {
        "name": os.uname().nodename,
        "kernel": os.uname().release,
        "cpus": len(os.sched_getaffinity(0)),
    }


def test_writes_reach_neither_the_image_nor_the_next_check(graft, base, target, buildah):
    checks = [
        {"name": "write", "run": "echo x > /etc/base; rm /etc/group; touch /new"},
        {"name": "read", "run": "test ! -e /new; test -e /etc/group; cat /etc/base"},
    ]
    recipe = graft.recipe(base.name, checks=checks, publish={"to": target.name, "tags": ["latest"]})
    assert digest_of(graft.run("publish", recipe)) == digest_of(graft.run("build", recipe))
    assert graft.log("read") == "from the base"
    assert not (buildah.files(target.name) / "new").exists()
    assert str(graft.store) not in Path("/proc/mounts").read_text()


def test_each_layer_is_unpacked_once(graft, upstream, base, serve):
    proxy = serve(upstream)
    check(graft, proxy.name(base), {"run": "true"}, {"name": "d", "run": "true"})
    check(graft, proxy.name(base), {"run": "true"})
    assert [len(proxy.seen("GET", digest)) for digest in base.layer_digests()] == [1, 1]


def test_a_command_that_cannot_start_is_an_error_and_not_a_failure(graft, base, make_base):
    absent, failed = check(
        graft, base.name, {"run": ["no-such-program"]}, {"name": "d", "run": "false; true"}, status=3
    )
    assert absent["status"] == "error" and "no-such-program" in absent["reason"]
    assert (failed["status"], failed["exit_code"]) == ("failed", 1)
    [result] = check(graft, make_base(config={"User": "ghost"}).name, {"run": "true"}, status=3)
    assert result["status"] == "error" and "'ghost'" in result["reason"]


def test_a_timeout_ends_every_process(graft, base):
    sleep = Sleep()
    [result] = check(graft, base.name, {"run": f"trap '' TERM; {sleep} & {sleep}", "timeout": "1s"}, status=3)
    assert result["status"] == "failed" and "timed out" in result["reason"]
    assert sleep.is_gone()


def test_arguments_are_never_interpreted(graft, base):
    check(
        graft,
        base.name,
        {"run": ["echo", "${{ params.v }}", {"split": "${{ params.v }}"}]},
        params={"v": "$(id)  '; *'"},
    )
    assert graft.log("c") == "$(id)  '; *' $(id) ; *\n"


@pytest.mark.parametrize("options, status", [("", 3), ("--network=host", 0), ("--network ${{ params.net }}", 0)])
def test_the_hosts_network_is_reached_only_when_asked_for(graft, base, serve, options, status):
    server = serve()
    server.rules.append(lambda _: Reply(200))
    check(
        graft,
        base.name,
        {"run": f"busybox wget -qO- http://{server.host}/"},
        container={"options": options},
        params={"net": "host"},
        status=status,
    )
    assert bool(server.requests) == (status == 0)


def test_shm_size_capabilities_and_shell_are_set(graft, base):
    probe = {"run": "false; stat -fc %b*%S /dev/shm; busybox grep CapEff /proc/self/status"}
    check(graft, base.name, probe, container={"options": "--shm-size=1g --cap-add sys_ptrace", "shell": ["sh", "-c"]})
    size, _, capabilities = graft.log("c").split()
    blocks, block_size = size.split("*")
    assert int(blocks) * int(block_size) == 2**30
    assert int(capabilities, 16) == 0xA80425FB | 1 << 19  # Docker's, and SYS_PTRACE


def test_a_strict_umask_does_not_lock_the_user_out(graft, make_base):
    base = make_base(tar(file("implied/parent/f", "readable")), config={"User": "jenkins"})
    recipe = graft.recipe(base.name, checks=[{"name": "c", "run": "cat /implied/parent/f /etc/hosts"}])
    graft.run("publish", recipe, umask=0o077)
    assert graft.log("c").startswith("readable127.0.0.1 localhost")


def test_what_checks_need_is_asked_for_before_any_work(graft, upstream, base, serve):
    proxy = serve(upstream)
    recipe = graft.recipe(proxy.name(base), checks=[{"name": "c", "run": "true"}])
    graft.fails("publish", recipe, env={"PATH": "/nowhere"}, status=1, saying="runc")
    assert proxy.requests == []
    graft.fails("check", base.name, "--recipe", graft.recipe("scratch"), saying="no checks")
