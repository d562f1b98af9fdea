"""The flags of `run` for its first process, its limits, its user and its records."""

import json
import os
import signal

import pytest

from helpers.checks import check
from helpers.host import Sleep
from helpers.machine import NOBODY, RENDER, Terminal, eventually

as_root = pytest.mark.parametrize("machine", ["root"], indirect=True)
without_root = pytest.mark.parametrize("machine", ["range", "single"], indirect=True)
ABSENT = "local:absent"


@pytest.fixture
def sh(machine, base):
    return lambda script, *flags, **options: machine.out(
        "run", "--rm", *flags, base.name, "sh", "-c", script, **options
    )


def test_an_init_reaps_orphans_and_passes_signals_and_statuses_on(machine, base, sh):
    orphan = "orphan=$(true & echo $!); while test -e /proc/$orphan; do sleep 0.01; done"
    assert sh(f"{orphan}; test $$ != 1 && echo reaped; exit 7", "--init", status=7) == "reaped"
    assert sh("echo $$", "--init=false") == "1"
    machine.fails("run", "--rm", "--init", base.name, "absent", status=127, saying="absent")

    script = "trap 'exit 9' USR1; echo ready; sleep 100 & wait"
    process = machine.start("run", "--rm", "--init", base.name, "sh", "-c", script)
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGUSR1)
    assert process.wait(timeout=60) == 9

    # As process 1, sleep would be spared the signal, and so be killed.
    sleep = Sleep()
    machine.run("run", "-d", "--init", "--name", "c", base.name, *sleep.command.split())
    eventually(sleep.has_started)
    machine.run("stop", "c")
    assert machine.out("wait", "c") == str(128 + signal.SIGTERM)


@as_root
def test_a_shell_under_an_init_has_its_terminal(machine, base):
    terminal = Terminal(machine, "run", "--rm", "-it", "--init", base.name, "sh")
    assert "job control" not in terminal.expect("# ")
    terminal.type("sh -c 'echo $((6 * 7)); exec sleep 100'\n")
    terminal.expect("42\r\n")
    terminal.type("\x03")
    terminal.expect("# ")
    terminal.type("exit\n")
    assert terminal.finish() == 130


@as_root
def test_limits_hold_and_can_be_read_inside(sh):
    files = "cpu.max memory.max cpu/cpu.cfs_quota_us cpu/cpu.cfs_period_us memory/memory.limit_in_bytes"
    script = f"cd /sys/fs/cgroup; cat {files} 2>/dev/null; busybox nproc"
    assert sh(script, "--cpus=0.5", "-m", "64m", "--cpuset-cpus", "0").split() == ["50000", "100000", str(2**26), "1"]
    hog = "exec busybox dd if=/dev/zero of=/dev/null bs=100M count=1"
    sh(hog, "--memory=16m", status=137)
    sh(hog, "--memory=0", "--cpus=0")


@as_root
def test_limits_hold_for_exec_after_a_restart_and_for_checks(machine, base):
    machine.run("run", "-d", "--name", "c", "--cpuset-cpus=0", base.name, "sleep", "1000")
    machine.run("stop", "-t0", "c")
    machine.run("start", "c")
    assert machine.out("exec", "c", "busybox", "nproc") == "1"
    options = "--cpuset-cpus 0 --init --add-host db:10.1.2.3"
    check(machine, base.name, {"run": "busybox nproc; grep -w db /etc/hosts"}, container={"options": options})
    assert machine.log("c") == "1\n10.1.2.3 db\n"


@as_root
def test_with_the_hosts_processes_in_sight_a_containers_own_still_end_with_it(machine, base, sh):
    left, stopped = Sleep(), Sleep()
    assert sh(f"{left} >&- 2>&- & readlink /proc/self/ns/pid", "--pid=host") == os.readlink("/proc/self/ns/pid")
    assert left.is_gone()
    machine.run("run", "-d", "--name", "c", "--pid", "host", base.name, "sleep", "1000")
    machine.run("exec", "-d", "c", *stopped.command.split())
    eventually(stopped.has_started)
    machine.run("stop", "c")
    assert stopped.is_gone()


@without_root
def test_what_takes_a_cgroup_is_refused_without_root(machine):
    for flags in ["--cpus 1", "--cpuset-cpus 0", "--memory 1g", "--pid host"]:
        machine.fails("run", *flags.split(), ABSENT, status=125, saying=[flags.split()[0] + " ", "without root"])


@without_root
def test_ones_own_ids_need_no_root(machine, base, sh):
    own = ["--user", f"{NOBODY}:{NOBODY}"]
    script = "touch /out/made; echo $(id -u):$(id -g) $(stat -c %u:%g /out/made) $(grep CapEff /proc/self/status)"
    seen = f"{own[1]} {own[1]} CapEff: {0:016}"
    result = machine.run("run", "--rm", *own, "-v", "./out:/out", base.name, "sh", "-c", script)
    assert result.stdout.strip() == seen and "warning" not in result.stderr
    made = (machine.directory / "out/made").stat()
    assert (made.st_uid, made.st_gid) == (NOBODY, NOBODY)
    assert sh("httpd -p 80 && id -u", *own, "--init", "--cap-drop=all", "--security-opt=no-new-privileges") == str(
        NOBODY
    )
    assert machine.out("repro", "--rm", *own, base.name, "--", "id", "-u") == str(NOBODY)
    machine.fails("run", "--rm", *own, base.name, "absent", status=127, saying="absent")

    machine.run("run", "-d", "--name", "c", *own, "-v", "./out:/out", base.name, "sleep", "1000")
    assert machine.out("exec", "c", "sh", "-c", script) == seen
    assert machine.out("exec", "-u", "root", "c", "id", "-u") == "0"


@without_root
def test_a_gpu_job_under_ones_own_ids_keeps_the_devices_and_commits_only_its_files(machine, base):
    machine.add_gpus()
    machine.groups = [RENDER]
    machine.update()
    flags = f"-dt --name c --user {NOBODY}:{NOBODY} --init --device /dev/kfd --group-add video --ipc host --net host"
    assert "--group-add has no effect" in machine.run("run", *flags.split(), base.name, "sh").stderr
    assert machine.out("exec", "c", "sh", "-c", "touch /tmp/made; head -c2 /dev/kfd | wc -c") == "2"
    machine.run("cp", machine.write("given", "copied in"), "c:/tmp")
    machine.run("commit", "c", "saved")
    machine.run("kill", "c")
    machine.run("start", "c")
    assert machine.out("exec", "c", "sh", "-c", "id -u; cat /tmp/given") == f"{NOBODY}\ncopied in"
    found = machine.out("run", "--rm", "-u0", "local:saved", "find", "/", "/tmp", "-xdev", "-maxdepth", "1").split()
    assert {"/tmp/made", "/tmp/given"} < set(found) and not [path for path in found if "graft" in path]


@pytest.mark.parametrize("machine", ["single"], indirect=True)
def test_ones_own_ids_are_given_only_to_a_container_that_asked_for_them(machine, base, make_base):
    assert machine.out("run", "--rm", make_base(config={"User": str(NOBODY)}).name, "id", "-u") == "0"
    machine.run("run", "-d", "--name", "c", base.name, "sleep", "1000")
    machine.fails("exec", "-u", str(NOBODY), "c", "id", status=125, saying=[f"--user {NOBODY}", "graft run"])


@as_root
def test_labels_and_the_id_file(machine, make_base):
    image = make_base(config={"Labels": {"kept": "image", "job": "image"}}).name
    id_file = machine.directory / "id"
    container = machine.out("run", "-d", "--cidfile", "id", "-l", "job=a=b", "--label=bare", image, "true")
    assert id_file.read_text() == container
    labels = json.loads(machine.out("inspect", "--format={{json .Config.Labels}}", container))
    assert labels == {"kept": "image", "job": "a=b", "bare": ""}
    assert machine.out("ps", "-aqf", "label=job=a=b") == container[:12]

    machine.fails("run", "--cidfile=id", ABSENT, status=125, saying=["--cidfile", "exists"])
    assert id_file.read_text() == container
    id_file.unlink()
    machine.fails("run", "--cidfile=id", ABSENT, status=125, saying="absent")
    assert not id_file.exists()
    inside = machine.out("run", "--rm", "--cidfile=id", "-v", ".:/here", image, "cat", "/here/id")
    assert len(inside) == 64 and id_file.read_text() == inside


@as_root
def test_pull_never_asks_no_registry(machine, upstream, base, serve):
    proxy = serve(upstream)
    name = proxy.name(base)
    machine.fails("run", "--pull", "never", name, "true", status=125, saying=["--pull", proxy.host])
    assert not proxy.seen("GET", "") and not proxy.seen("HEAD", "")
    machine.run("pull", name)
    requests = len(proxy.seen("GET", "") + proxy.seen("HEAD", ""))
    assert machine.out("run", "--rm", "--pull=never", name, "cat", "/etc/base") == "from the base"
    assert len(proxy.seen("GET", "") + proxy.seen("HEAD", "")) == requests


@as_root
def test_added_hosts_of_both_families(sh):
    flags = ["--add-host", "four:10.1.2.3", "--add-host=six:2001:db8::1", "--add-host", "bracketed=[2001:db8::2]"]
    lines = sh("cat /etc/hosts", *flags).splitlines()
    assert {"10.1.2.3 four", "2001:db8::1 six", "2001:db8::2 bracketed"} < set(lines)


BAD_VALUES = {
    "--publish": ["", "http", "0", "65536", "80:80/sctp", "1-3:1-2", "81-80", "[::1]:80:80", "host:80:80", "1-2000"],
    "--add-host": ["name", "name:", ":10.1.2.3", "name:10.1.2", "two words:10.1.2.3"],
    "--network": ["container:other", "mine"],
    "--pid": ["container:other"],
    "--cpus": ["many", "-1", "0.001", "100000"],
    "--cpuset-cpus": ["all", "1-0", "0,", "-", "0-100000"],
    "--memory": ["much", "1k", "-1"],
    "--tmpfs": ["relative", "/", "/t:fast", "/t:size=big", "/t:size", "/t:mode=999", "/t:uid=me", "/t:exec=1"],
    "--volume": ["a:/v", "sub/directory:/v", "name:relative", "name:/", "name:/v:rshared", ":/v", "a:b:c:d"],
    "--mount": [
        "type=bind,target=/v",
        "type=bind,source=/absent,target=/v",
        "type=bind,source=/tmp",
        "type=bind,source=/tmp,target=/v,bind-propagation=rshared",
        "type=image,source=x,target=/v",
        "type=tmpfs,target=/v,tmpfs-mode=rwx",
        "type=tmpfs,source=/tmp,target=/v",
        "source=../up,target=/v",
        "source=name,target=/v,volume-driver=nfs",
        "source=name,target=/v,readonly=perhaps",
    ],
    "--label": ["=value"],
    "--cidfile": ["absent/id"],
    "--pull": ["sometimes"],
    "--init": ["perhaps"],
}


@pytest.mark.parametrize("flag", BAD_VALUES)
def test_a_bad_value_is_refused_by_its_flag_before_the_image_is_sought(graft, flag):
    for value in BAD_VALUES[flag]:
        graft.fails("run", f"{flag}={value}", ABSENT, status=125, saying=flag)
    assert not graft.store.exists()


def test_a_recipe_builds_on_a_machine_that_could_not_run_its_checks(graft, base):
    options = "--cpus 100000 --cpuset-cpus 100000 --mount type=bind,source=/absent,target=/v"
    recipe = graft.recipe(base.name, container={"options": options}, checks=[{"name": "c", "run": "true"}])
    graft.run("build", recipe, "-t", "built")
    assert "--cpus 100000" in graft.run("check", "local:built", "--recipe", recipe, status=3).stderr
