"""`run` and `exec`, as root and as an ordinary user. Each flag is observed from inside."""

import os
import resource
import signal
import socket

import pytest

from helpers.archives import directory, file, tar
from helpers.host import free_port
from helpers.machine import Terminal, eventually
from helpers.server import Reply

as_root = pytest.mark.parametrize("machine", ["root"], indirect=True)
with_ids = pytest.mark.parametrize("machine", ["root", "range"], indirect=True)
DOCKERS_CAPABILITIES = 0xA80425FB


@pytest.fixture
def sh(machine, base):
    return lambda script, *flags, **options: machine.out(
        "run", "--rm", *flags, base.name, "sh", "-c", script, **options
    )


def test_the_aiter_jobs_steps_work_as_they_are(machine, base):
    machine.add_gpus(mode=0o666)
    machine.write("workspace/index.html", "from the workspace")
    machine.write("models/m", "a model")
    machine.write("env", "# a comment\nFROM_FILE=a b\n\nHF_TOKEN\n")
    port = free_port()

    def start():
        for container in machine.out("ps", "-aq", "-f", "name=atom_aiter").split():
            machine.run("rm", machine.out("stop", container))
        return machine.out(
            "run",
            "-dt",
            "--device=/dev/kfd",
            "--device",
            "/dev/dri/renderD128",
            "-v",
            f"{machine.directory}/models:/models",
            "--ipc=host",
            "--group-add",
            "video",
            "--shm-size=16G",
            "--privileged",
            "--cap-add=SYS_PTRACE",
            "--security-opt",
            "seccomp=unconfined",
            "--ulimit",
            "memlock=-1",
            "--ulimit",
            "stack=67108864",
            "--env-file",
            "env",
            "-e",
            "ATOM_DISABLE_MMAP=true",
            "-v",
            f"{machine.directory}/workspace:/workspace",
            "-w",
            "/workspace",
            "--name",
            "atom_aiter_test",
            base.name,
            "sh",
            env={"HF_TOKEN": "hush"},
        )

    def inside(script, *flags, **options):
        return machine.out("exec", *flags, "atom_aiter_test", "sh", "-c", script, **options)

    first, container = start(), start()
    assert len(container) == 64 and container != first and machine.out("ps", "-aq") == container[:12]
    # It logs each request to the stream that it inherited.
    machine.run(
        "exec",
        "-i",
        "atom_aiter_test",
        "sh",
        "-l",
        input=f"httpd -f -v -p 127.0.0.1:{port} &\nuntil wget -qO- http://127.0.0.1:{port}/; do sleep 0.05; done\n",
    )
    for _ in range(3):
        assert inside(f"wget -qO- http://localhost:{port}/") == "from the workspace"
    assert (
        inside('echo "$FROM_FILE,$HF_TOKEN,$ATOM_DISABLE_MMAP,$MORE,$PWD,$(cat /models/m)"', "-e", "MORE=x")
        == "a b,hush,true,x,/workspace,a model"
    )
    assert inside("head -qc2 /dev/kfd /dev/dri/renderD128 | wc -c; ulimit -s; readlink /proc/1/fd/0").split() == [
        "4",
        "65536",
        "/dev/pts/0",
    ]
    assert inside("readlink /proc/self/ns/ipc; echo shared > /dev/shm/f") == os.readlink("/proc/self/ns/ipc")
    assert (machine.directory / "dev/shm/f").read_text() == "shared\n"
    assert machine.ids == "single" or "44" in inside("id -G").split()

    assert (
        machine.out("stop", "-t", "1", "atom_aiter_test") == machine.out("rm", "atom_aiter_test") == "atom_aiter_test"
    )
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
    eventually(lambda: not machine.leftovers())


def test_streams_and_exit_statuses_pass_through(machine, base, sh):
    result = machine.run("run", "--rm", base.name, "sh", "-c", "echo out; echo err >/dev/stderr; exit 42", status=42)
    assert result.stdout == "out\n" and result.stderr.endswith("err\n")
    data = "0123456789" * 300_000
    assert sh("cat", "-i", input=data) == data and sh("cat", input="unread") == ""
    assert sh("tty; echo $TERM", "-t").split() == ["/dev/pts/0", "xterm"]
    machine.fails("run", base.name, "absent", status=127, saying="absent")
    machine.fails("run", "-d", base.name, "/etc/passwd", status=126, saying="/etc/passwd")
    assert not machine.leftovers()

    container = machine.out("run", "-d", base.name, "sleep", "100")
    machine.run("exec", container[:5], "sh", "-c", "exit 7", status=7)
    machine.run("exec", container, "sh", "-c", "kill -9 $$", status=137)
    machine.fails("exec", container, "absent", status=127, saying="absent")
    machine.run("exec", "-d", container, "sh", "-c", "sleep 0.2; echo noise; touch /done")
    eventually(lambda: "done" in machine.out("exec", container, "ls", "/"))


def test_a_reader_that_goes_away_ends_the_command(machine, base):
    process = machine.start("run", "--rm", base.name, "sh", "-c", "cat /dev/zero; exit $?")
    process.stdout.read(10)
    process.stdout.close()
    assert process.wait(timeout=10) == 141


@as_root
def test_output_that_cannot_be_delivered_neither_hangs_nor_passes_for_success(machine, base, sh):
    with open("/dev/full", "w") as full:
        assert "No space left" in machine.run("run", "--rm", base.name, "echo", "hi", stdout=full, status=125).stderr
    assert sh("cat", "-it", input="no newline") == "no newline" * 2

    looping = machine.start("run", "--rm", base.name, "sh", "-c", "while :; do echo x; sleep 0.1; done")
    looping.stdout.close()
    assert looping.wait(timeout=10) == 141

    unread = [machine.start("run", "--name", name, base.name, "cat", "/dev/zero") for name in ("a", "b")]
    assert [process.stdout.read(1) for process in unread] == ["\0"] * 2
    unread[0].send_signal(signal.SIGINT)
    assert unread[0].wait(timeout=10) == 130
    machine.run("rm", "-f", "a", "b")
    unread[1].communicate(timeout=10)
    assert not machine.leftovers()


@pytest.mark.parametrize(
    "script, number, status",
    [
        ("trap 'exit 9' USR1; echo ready; sleep 100 & wait", signal.SIGUSR1, 9),
        ("trap 'exit 8' TERM; echo ready; sleep 100 & wait", signal.SIGTERM, 8),
        ("exec busybox awk 'BEGIN { print \"ready\"; fflush(); while (1); }'", signal.SIGINT, 130),
    ],
    ids=["usr1", "term", "no handler"],
)
def test_signals_reach_the_command_and_nothing_is_left(machine, base, script, number, status):
    process = machine.start("run", "--rm", base.name, "sh", "-c", script)
    assert process.stdout.readline() == "ready\n"
    process.send_signal(number)
    assert process.wait(timeout=10) == status and not machine.leftovers()


def test_an_interrupt_while_the_image_is_fetched_leaves_nothing(machine, upstream, base, serve):
    proxy = serve(upstream)
    proxy.rules.append(lambda request: base.layer_digests()[0] in request.path and Reply(503))
    process = machine.start("run", "--name", "half", proxy.name(base), "true")
    eventually(lambda: proxy.seen("GET", base.layer_digests()[0]))
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=10) == 130 and not machine.leftovers()


def test_a_terminal_is_resized_and_restored(machine, base):
    terminal = Terminal(machine, "run", "-it", "--name", "c", base.name, "sh")
    terminal.expect("# ")
    assert terminal.ask("stty size") == "24 80"
    terminal.resize(50, 132)
    eventually(lambda: terminal.ask("stty size") == "50 132")

    second = Terminal(machine, "exec", "-it", "c", "sh", "-c", "echo ready; exec sleep 100")
    second.expect("ready\r\n")
    second.type("\x03")
    assert second.finish() == 130
    terminal.type("exit 3\n")
    assert terminal.finish() == 3


def test_the_command_is_put_together_as_in_docker(machine, make_base):
    image = make_base(
        config={"Entrypoint": ["echo", "entry"], "Cmd": ["cmd"], "Env": ["A=image", "B=image"], "WorkingDir": "/etc"}
    ).name
    assert machine.out("run", "--rm", image) == "entry cmd"
    assert machine.out("run", "--rm", image, "-t", "--rm") == "entry -t --rm"
    assert machine.out("run", "--rm", "--entrypoint", "echo", image) == ""
    assert (
        machine.out(
            "run",
            "--rm",
            "--entrypoint=",
            "-eA=a=b",
            "-e",
            "B",
            "-e",
            "C",
            "-h",
            "box",
            image,
            "sh",
            "-c",
            'echo "$A,$B,$C,$PWD,$HOSTNAME"',
            env={"C": "host", "D": "unseen"},
        )
        == "a=b,,host,/etc,box"
    )


def test_the_network_can_be_the_hosts_or_none(machine, sh, serve):
    server = serve()
    server.rules.append(lambda _: Reply(200, body=b"reached"))
    machine.write("etc/hosts", "127.0.0.1 far.example\n")
    machine.write("etc/resolv.conf", "nameserver 127.0.0.53\n")
    fetch = f"wget -qO- http://far.example:{server.host.split(':')[1]}/"
    assert sh(f"{fetch}; cat /etc/resolv.conf; hostname -i", "--net=host", "-h", "box") == (
        "reachednameserver 127.0.0.53\n127.0.1.1"
    )
    assert sh(f"{fetch}; hostname", "--network=host") == "reached" + socket.gethostname()
    assert sh(f"wget -qO- http://{server.host}/ 2>&1; ls /sys/class/net", "--network", "none").endswith("refused\nlo")


def test_privileges_are_dockers_unless_flags_change_them(machine, sh):
    machine.device("extra")

    def state(*flags):
        words = sh(
            "grep -E 'CapEff|NoNewPrivs' /proc/self/status; stat -c %F /proc/keys; "
            "ls /dev; grep ' /proc/sys ' /proc/mounts || true",
            *flags,
        ).split()
        return int(words[1], 16), words[3] == "1", "character" in words, "extra" in words, "/proc/sys" in words

    assert state() == (DOCKERS_CAPABILITIES, False, True, False, True)
    assert state("--cap-add=sys_ptrace", "--cap-drop", "CHOWN", "--security-opt", "no-new-privileges")[:2] == (
        DOCKERS_CAPABILITIES + 2**19 - 1,
        True,
    )
    assert state("--cap-drop=all", "--cap-add=KILL")[0] == 2**5
    capabilities, *rest = state("--privileged")
    assert capabilities & 2**21 and rest == [False, False, True, False]


def test_limits_memory_and_volumes(machine, base, sh):
    machine.write("in/a", "from the host")
    assert sh(
        "ulimit -Sn; ulimit -Hn; ulimit -c; df -k /dev/shm | grep -o 1572864 | head -1; readlink /proc/self/ns/ipc",
        "--ulimit",
        "nofile=100:200",
        "--ulimit=core=0",
        "--shm-size",
        "1.5g",
    ).split()[:4] == ["100", "200", "0", "1572864"]
    assert sh("readlink /proc/self/ns/ipc") != os.readlink("/proc/self/ns/ipc")
    assert sh(
        "cat /v/in/a /file; touch /v/in/b 2>&1; echo made > /v/new",
        "-v",
        "./in:/v/in:ro",
        "-v",
        "./out:/v",
        "-v",
        "./in/a:/file",
    ) == ("from the host" * 2 + "touch: /v/in/b: Read-only file system")
    assert (machine.directory / "out/new").read_text() == "made\n"
    if machine.ids != "root":
        hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
        assert sh("ulimit -n", "--ulimit", "nofile=-1") == str(hard)
        machine.fails(
            "run", "--ulimit", f"nofile={hard + 1}", base.name, "true", status=125, saying=f"hard limit is {hard}"
        )


def test_exec_gets_the_soft_limit_although_runc_races_for_it(machine, base):
    machine.run("run", "-d", "--name=c", "--ulimit=nofile=100:200", base.name, "sleep", "600")
    assert {machine.out("exec", "c", "sh", "-c", "echo $(ulimit -Sn) $(ulimit -Hn)") for _ in range(40)} == {"100 200"}
    machine.fails("exec", "c", "absent", status=127, saying="cannot run absent")


@with_ids
def test_users_and_groups(machine, make_base):
    image = make_base(tar(directory("home/jenkins", owner=1000)), config={"User": "jenkins"}).name
    script = "echo $(id -u) $(id -G) $HOME $(stat -c %u /home/jenkins)"
    assert machine.out("run", "--rm", image, "sh", "-c", script) == "1000 1001 44 /home/jenkins 1000"
    assert (
        machine.out("run", "--rm", "-u", "7:8", "--group-add", "110", "--group-add=video", image, "sh", "-c", script)
        == "7 8 44 110 / 1000"
    )
    machine.run("run", "-d", "--name", "c", image, "sleep", "100")
    machine.run("exec", "-u", "root", "c", "sh", "-c", "echo late:x:5:6::/tmp: >> /etc/passwd")
    assert machine.out("exec", "-u", "late", "-w", "/etc", "c", "sh", "-c", script + " $PWD") == "5 6 /tmp 1000 /etc"


@pytest.mark.parametrize("machine", ["single"], indirect=True)
def test_with_a_single_id_everything_is_root_and_graft_says_so(machine, make_base):
    image = make_base(config={"User": "jenkins"}).name
    result = machine.run("run", "--rm", "--user", "jenkins", image, "sh", "-c", "echo $(id -u) $HOME")
    assert result.stdout == "0 /home/jenkins\n" and "runs as root" in result.stderr
    machine.fails("run", "--user", "7", image, "true", status=125, saying="--user 7")


@as_root
@pytest.mark.parametrize(
    "flags, saying",
    [
        (["-P"], ["'-P'", "name each port"]),
        (["--gpus", "count=0"], "write all, a count"),
        (["--uts=host"], "'--uts'"),
        (["--privilged"], "did you mean 'privileged'?"),
        (["--network", "mine"], ["--network", "'mine'"]),
        (["--ipc=container:x"], "--ipc"),
        (["--security-opt", "seccomp=p.json"], "seccomp=p.json"),
        (["--device", "/dev/absent"], "no device /dev/absent"),
        (["--device=/etc/passwd"], "no device /etc/passwd"),
        (["--gpus", "all"], "no GPU"),
        (["-u", "ghost"], "'ghost'"),
        (["--group-add", "render"], ["--group-add", "'render'"]),
        (["--name", "taken"], "'taken' is in use"),
        (["--name", "a/b"], "not a container's name"),
        (["-v", "data/d:/d"], "not a volume's name"),
        (["-v", "/a:/b:rshared"], "'rshared'"),
        (["--ulimit", "stak=1"], "did you mean 'stack'?"),
        (["--ulimit", "core=2:1"], "SOFT"),
        (["--env-file", "absent"], "absent"),
        (["-e", "=x"], "not a variable's name"),
        (["-w", "relative"], "--workdir"),
        (["--shm-size", "big"], "not a size"),
        (["--rm=maybe"], "--rm"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_cannot_be_honoured_is_named_and_leaves_nothing(machine, base, flags, saying):
    if "taken" in flags:
        machine.run("run", "--name", "taken", base.name, "true")
    machine.fails("run", *flags, base.name, "true", status=125, saying=saying)
    assert len(machine.leftovers()) == ("taken" in flags)


def test_each_command_has_its_help(graft):
    assert (
        "--shm-size" in graft.out("run", "--help")
        and "--workdir" in graft.out("exec", "-h")
        and "--fresh" in graft.out("repro", "--help")
    )
    graft.fails("run", "--rm", status=125, saying="IMAGE")


def test_case_15_ids_beyond_the_mapping_stop_nothing(machine, make_base, target):
    huge = 1_500_000_000
    image = make_base(tar(directory("big", owner=huge), file("big/f", "old", owner=huge, mode=0o666))).name
    os.chown(machine.write("src/a", "source"), huge, huge)
    recipe = machine.recipe(
        image,
        {"copy": {"from": "src", "to": "/src"}},
        checks=[{"name": "c", "run": "cat /big/f /src/a; stat -c %u /src/a"}],
    )
    machine.run("publish", recipe)
    assert machine.log("c") == "oldsource0\n"


@pytest.mark.parametrize("machine", ["single"], indirect=True)
def test_a_kernel_that_forbids_user_namespaces_is_explained(machine, base):
    # The one namespace that is allowed goes to becoming an ordinary user.
    machine.program = [
        "unshare",
        "--map-root-user",
        "sh",
        "-ec",
        'echo 1 > /proc/sys/user/max_user_namespaces; exec "$@"',
        "sh",
        "unshare",
        "--map-user=1000",
        "--map-group=1000",
        machine.binary,
    ]
    os.chown(machine.directory, 0, 0)
    machine.fails("run", base.name, "true", status=125, saying=["user namespace", "sudo", "sysctl"])
    assert "broken   containers" in machine.run("doctor", status=1).stdout
    machine.run("build", machine.recipe(base.name, {"remove": "/tmp"}))


def test_doctor_tries_a_container(machine):
    findings = {each["topic"]: each for each in machine.json("doctor")}
    assert findings["containers"]["status"] == "ok" and "amdgpu" in findings["GPUs"]["remedy"]
    assert ("usermod" in findings["user ids"]["remedy"]) == (machine.ids == "single") and not machine.leftovers()
