"""A real Docker daemon of the tests' own."""

import contextlib
import json
import os
import subprocess

from helpers.machine import eventually


@contextlib.contextmanager
def private_daemon(unpacked, home):
    """The distribution's Docker, unpacked and not installed, which would start it as a service."""
    if not (unpacked / "ready").exists():
        download = ["apt-get", "download", "-qq", "docker.io", "containerd"]
        if subprocess.run(download, cwd=home).returncode != 0:
            subprocess.run(["apt-get", "update", "-qq"])
            subprocess.run(download, cwd=home, check=True)
        for package in home.glob("*.deb"):
            subprocess.run(["dpkg", "-x", package, unpacked], check=True)
        (unpacked / "ready").touch()
    env = {"PATH": f"{unpacked}/usr/bin:{unpacked}/usr/sbin:{os.environ['PATH']}", "DOCKER_HOST": f"unix://{home}/socket",
           "DOCKER_CONFIG": str(home)}
    (home / "daemon.json").write_text(json.dumps({
        "hosts": [env["DOCKER_HOST"]], "data-root": str(home / "data"), "exec-root": "/run/docker", "iptables": False, "bridge": "none",
        "ip-forward": False, "ip-masq": False, "storage-driver": "overlay2"}))
    private = "mount -t tmpfs none /run; mount -t tmpfs none /opt; mkdir /run/up /run/work;" \
              "mount -t overlay -o lowerdir=/etc,upperdir=/run/up,workdir=/run/work none /etc"
    with open(home / "log", "wb") as log:
        process = subprocess.Popen(["unshare", "--mount", "--net", "sh", "-ec", f"{private}; exec dockerd --config-file {home}/daemon.json"],
                                   env=env, stdout=log, stderr=log)
    eventually(lambda: process.poll() is not None or subprocess.run(["docker", "version"], env=env, capture_output=True).returncode == 0, 60)
    assert process.poll() is None, (home / "log").read_text()
    yield env
    process.terminate()
    process.wait()
