"""A real Docker daemon, and a real containerd, of the tests' own."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

from helpers import downloads
from helpers.machine import eventually
from helpers.registry import Registry

# Each sees a /run, /opt and /etc of its own, so the host keeps no trace of it.
PRIVATE = (
    "mount -t tmpfs none /run; mount -t tmpfs none /opt; mkdir /run/up /run/work;"
    "mount -t overlay -o lowerdir=/etc,upperdir=/run/up,workdir=/run/work none /etc"
)


@contextlib.contextmanager
def serving(command, env, home, is_ready):
    with open(home / "log", "wb") as log:
        process = subprocess.Popen(command, env=env, stdout=log, stderr=log)
    try:
        eventually(lambda: process.poll() is not None or is_ready())
        assert process.poll() is None, (home / "log").read_text()
        yield
    finally:
        process.terminate()
        process.wait()


@contextlib.contextmanager
def private_daemon(home, current=False):
    """The distribution's Docker, or a current one with buildx, containerd's image store and a bridge for `-p`. Its
    network namespace is its own, and leads nowhere."""
    unpacked = (downloads.CURRENT_DOCKER if current else downloads.DOCKER).directory()
    env = {
        "PATH": f"{unpacked}/usr/bin:{unpacked}/usr/sbin:{os.environ['PATH']}",
        "DOCKER_HOST": f"unix://{home}/socket",
        "DOCKER_CONFIG": str(home),
    }
    (home / "config.json").write_text(
        json.dumps({"cliPluginsExtraDirs": [f"{unpacked}/usr/libexec/docker/cli-plugins"]})
    )
    old = {"storage-driver": "overlay2", "bridge": "none"}
    # BuildKit may collect a cache mount between two commands that share it.
    new = {"features": {"containerd-snapshotter": True}, "ip6tables": False, "builder": {"gc": {"enabled": False}}}
    (home / "daemon.json").write_text(
        json.dumps(
            {
                "hosts": [env["DOCKER_HOST"]],
                "data-root": str(home / "data"),
                "exec-root": "/run/docker",
                "iptables": False,
                "pidfile": str(home / "pid"),
                "ip-forward": False,
                "ip-masq": False,
                **(new if current else old),
            }
        )
    )
    start = f"busybox ip link set lo up; exec dockerd --config-file {home}/daemon.json"
    with serving(
        ["unshare", "--mount", "--net", "sh", "-ec", f"{PRIVATE}; {start}"],
        env,
        home,
        lambda: subprocess.run(["docker", "version"], env=env, capture_output=True).returncode == 0,
    ):
        yield env


@contextlib.contextmanager
def registry_in_reach(daemon, directory, **options):
    """A registry that has the same address and the same images on the host and in the daemon's network namespace."""
    pid = Path(daemon["DOCKER_CONFIG"], "pid").read_text()
    inside = ["nsenter", f"--net=/proc/{pid}/ns/net"]
    (directory / "twin").mkdir()
    with Registry(directory, **options) as registry:
        probe = [*inside, "busybox", "nc", *registry.host.split(":")]
        with serving(
            [*inside, "docker-registry", "serve", directory / "config.yml"],
            None,
            directory / "twin",
            lambda: subprocess.run(probe, input=b"", capture_output=True).returncode == 0,
        ):
            yield registry


@contextlib.contextmanager
def private_containerd(release, home):
    """The distribution's, or Debian unstable's, since only version 2 uses igzip. Its PATH is `home`/bin alone."""
    unpacked = (downloads.CONTAINERD_2 if release == "unstable" else downloads.DOCKER).directory()
    (home / "config.toml").write_text('version = 2\ndisabled_plugins = ["io.containerd.grpc.v1.cri"]\n')

    def ctr(*arguments):
        result = subprocess.run(
            [unpacked / "usr/bin/ctr", "--address", home / "socket", *arguments], env={}, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr

    start = (
        f"PATH={home}/bin exec {unpacked}/usr/bin/containerd --config {home}/config.toml "
        f"--root {home}/data --address {home}/socket"
    )
    with serving(
        ["unshare", "--mount", "sh", "-ec", f"{PRIVATE}; {start}"],
        {"PATH": os.environ["PATH"]},
        home,
        (home / "socket").exists,
    ):
        yield ctr
