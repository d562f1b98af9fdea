"""A real Docker daemon, and a real containerd, of the tests' own."""

import contextlib
import json
import os
import subprocess

from helpers import downloads
from helpers.machine import eventually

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
    """The distribution's Docker, or a current one with buildx and containerd's image store. It has no network but the
    loopback of its own."""
    unpacked = (downloads.CURRENT_DOCKER if current else downloads.DOCKER).directory()
    env = {
        "PATH": f"{unpacked}/usr/bin:{unpacked}/usr/sbin:{os.environ['PATH']}",
        "DOCKER_HOST": f"unix://{home}/socket",
        "DOCKER_CONFIG": str(home),
    }
    (home / "config.json").write_text(json.dumps({"cliPluginsExtraDirs": [f"{unpacked}/usr/libexec/docker/cli-plugins"]}))
    store = {"features": {"containerd-snapshotter": True}} if current else {"storage-driver": "overlay2"}
    (home / "daemon.json").write_text(
        json.dumps(
            {
                "hosts": [env["DOCKER_HOST"]],
                "data-root": str(home / "data"),
                "exec-root": "/run/docker",
                "iptables": False,
                "bridge": "none",
                "ip-forward": False,
                "ip-masq": False,
                **store,
            }
        )
    )
    with serving(
        ["unshare", "--mount", "--net", "sh", "-ec", f"{PRIVATE}; exec dockerd --config-file {home}/daemon.json"],
        env,
        home,
        lambda: subprocess.run(["docker", "version"], env=env, capture_output=True).returncode == 0,
    ):
        yield env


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
