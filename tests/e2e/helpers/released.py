"""Files that the first release wrote, and the inputs that it wrote them from.

`released.tar.gz` holds its working directory. To make that again, build commit 126cb7f and run, as root in tests/e2e:

    GRAFT_BINARY=THAT-GRAFT /usr/bin/python3 -m helpers.released
"""

import dataclasses
import subprocess
import tempfile
import zipfile
from pathlib import Path

from helpers.archives import file, tar, wheel
from helpers.git import commit, git, git_over_http
from helpers.graft import Graft
from helpers.server import Reply, Server
from helpers.site import INTERPRETER, SITE, installed

ARCHIVE = Path(__file__).parents[1] / "integrity/released.tar.gz"
HOST = "http://upstream.test"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'1' * 64}\nsize 1\n"


def serve_inputs(graft, server):
    """The server is graft's proxy, so that the URLs in the files have no port.

    The inputs have all that later releases build in another way."""
    served = graft.directory / "served"
    commit(served / "lib", {"lib.txt": ""})
    commit(served / "app", {".gitattributes": "*.bin filter=lfs", "w.bin": POINTER})
    git(served / "app", "submodule", "--quiet", "add", "../lib", "lib")
    git(served / "app", "config", "--file=.gitmodules", "submodule.lib.update", "none")
    commit(served / "app", {})
    git(served / "app", "tag", "v1.0")
    old = [*installed("p", "1", ["p/__init__.py", "shared.py"]), *installed("q", "1", ["shared.py"])]
    old += [file(f"{SITE}/p/compiled.so"), file("src/p/__init__.py"), file("opt/env/lib/python3.11t/os.py")]
    new = wheel(served, "p", "2", {"p/__init__.py": "new"}, method=zipfile.ZIP_STORED)
    files = {"/python.tar": tar(*INTERPRETER, *old), f"/{new.name}": new.read_bytes()}

    def rule(request):
        request = dataclasses.replace(request, target=request.target.removeprefix(HOST))
        if request.path in files:
            return Reply(200, {"ETag": '"1"'}, files[request.path])
        return git_over_http(served)(request)

    server.rules.append(rule)
    graft.env |= dict.fromkeys(["HTTP_PROXY", "http_proxy"], f"http://{server.host}")


def write_everything(graft):
    steps = [
        {"unpack": {"from": f"{HOST}/python.tar", "to": "/"}},
        {"config": {"env": {"PATH": "/opt/env/bin:$PATH", "PYTHONPATH": "/src"}}},
        {"wheel": f"{HOST}/p-2-py3-none-any.whl"},
        {"git": {"url": f"{HOST}/app", "to": "/app", "submodules": True, "history": "none"}},
    ]
    cell = {"name": "speed", "matrix": [{"id": "small"}, {"id": "large"}], "run": "echo rate 100"}
    cell["metrics"] = [{"name": "rate", "pattern": r"rate (\d+)", "better": "higher"}]
    recipe = graft.recipe("scratch", *steps, checks=[cell], publish={"to": "local:staged", "floating": ["latest"]})
    graft.run("resolve", recipe, "-o", "lock.json")
    graft.run("build", recipe)
    graft.run("publish", recipe, "--stage", "--results", "stage")
    graft.run("check", "stage/stage.json", "--here", "--results", "results")
    graft.run("report", "results", "--history", "history.json", "--record", "--date", "2026-01-01")
    graft.run("run", "--name", "edited", "-v", "/bin/busybox:/sh", "app", "/sh", "-c", "echo kept > /edit")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        released = Graft(Path(directory))
        released.write("empty", "")
        anonymous = 'hostname runner; for f in hosts resolv.conf; do mount --bind empty /etc/$f; done; exec "$@"'
        released.program = ["unshare", "--uts", "--mount", "sh", "-ec", anonymous, "sh", *released.program]
        serve_inputs(released, Server())
        write_everything(released)
        left_out = ["--exclude=./served", "--exclude=./empty", "--exclude=./store1/reserve"]
        subprocess.run(["tar", "-C", directory, *left_out, "-czf", ARCHIVE, "."], check=True)
