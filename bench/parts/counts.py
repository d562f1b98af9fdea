"""Runs jobs whose cost goes by a count, at a usual size and at ten times that, and prints a table of both.

Usage: counts.py [JOB...]    It works in the current directory, and needs graft on PATH.
"""

import base64
import hashlib
import io
import json
import os
import random
import shutil
import subprocess
import sys
import tarfile
import textwrap
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

from measure import Cost, measure

Arguments = list[str]
SITE = "opt/lib/python3.11/site-packages"
# The files by which graft knows a Python.
PYTHON = {
    "opt/bin/python3.11": b"",
    "opt/include/python3.11/patchlevel.h": b'#define PY_VERSION "3.11.4"',
    f"{SITE}/README.txt": b"",
}


def graft(*arguments: str) -> None:
    subprocess.run(["graft", *arguments], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def tree(count: int, top: str = "p", text: bytes = b"old") -> dict[str, bytes]:
    """A hundred files a directory, with paths as long as PyTorch's."""
    return {f"{top}/include/component_{i // 100:04}/detail/source_file_{i:06}.h": text for i in range(count)}


def write_tar(path: str, files: dict[str, bytes]) -> str:
    with tarfile.open(path, "w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755
            archive.addfile(member, io.BytesIO(content))
    return path


def write_zip(path: str, files: dict[str, bytes]) -> str:
    Path(path).parent.mkdir(exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def write_directory(path: str, files: dict[str, bytes]) -> str:
    for name, content in files.items():
        Path(path, name).parent.mkdir(parents=True, exist_ok=True)
        Path(path, name).write_bytes(content)
    return path


def write_wheel(name: str, version: int, files: dict[str, bytes]) -> str:
    info = f"{name}-{version}.dist-info"
    files = {
        **files,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n".encode(),
        f"{info}/WHEEL": b"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    }
    rows = [
        f"{path},sha256={base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode()[:-1]},{len(content)}"
        for path, content in files.items()
    ]
    files[f"{info}/RECORD"] = "\n".join([*rows, f"{info}/RECORD,,\n"]).encode()
    return write_zip(f"v{version}/{name}-{version}-py3-none-any.whl", files)


def recipe(*steps: object, name: str = "app", base: str = "local:base", **keys: object) -> str:
    Path("recipe.yaml").write_text(json.dumps({"graft": 1, "name": name, "base": base, "steps": steps, **keys}))
    return "recipe.yaml"


def make_base(*steps: object, files: dict[str, bytes] | None = None) -> None:
    shell = dict.fromkeys(["bin/sh", "bin/busybox"], Path("/bin/busybox").read_bytes())
    start = [
        {"unpack": {"from": write_tar("base.tar", {**shell, **PYTHON, **(files or {})}), "to": "/"}},
        {"symlink": {"path": "/opt/bin/python", "target": "python3.11"}},
        {"config": {"env": {"PATH": "/opt/bin:/bin"}}},
    ]
    graft("build", recipe(*start, *steps, name="base", base="scratch"))


def build_over(count: int, *steps: object) -> Arguments:
    """The base has as many files, at the same paths."""
    make_base(files=tree(count, "app/p"))
    return ["build", recipe(*steps)]


def upgrade_modules(count: int) -> Arguments:
    modules = {f"p/m{i}.py": b"" for i in range(count)}
    bytecode = {f"{SITE}/p/__pycache__/m{i}.cpython-311.pyc": b"" for i in range(count)}
    make_base({"wheel": write_wheel("p", 1, modules)}, {"unpack": {"from": write_tar("c.tar", bytecode), "to": "/"}})
    return ["build", recipe({"wheel": write_wheel("p", 2, modules)})]


def upgrade_wheels(count: int) -> Arguments:
    for version in (1, 2):
        for i in range(count):
            write_wheel(f"p{i}", version, {f"p{i}/m{j}.py": b"" for j in range(30)})
    make_base({"wheel": "v1/*.whl"})
    return ["build", recipe({"wheel": "v2/*.whl"})]


def report_cells(count: int) -> Arguments:
    make_base()
    check = {"name": "c", "run": "true", "matrix": [{"id": str(i)} for i in range(count)]}
    graft("publish", recipe(checks=[check]), "--stage", "--results", "staged")
    for i in range(count):
        graft("check", "staged/stage.json", "--here", "--cell", str(i), "--results", f"night/{i}")
    return ["report", "night"]


def mask_key(megabytes: int) -> Arguments:
    make_base()
    noise = random.Random(0)
    os.environ["KEY"] = textwrap.fill(base64.b64encode(noise.randbytes(50 * 48)).decode(), 64)
    Path("log").write_bytes(base64.encodebytes(noise.randbytes(megabytes * 740_000)))
    check = {"name": "c", "run": ["cat", str(Path("log").absolute())], "secrets": ["KEY"]}
    return ["check", "local:base", "--here", "--recipe", recipe(checks=[check])]


def copy(count: int) -> Arguments:
    return build_over(count, {"copy": {"from": write_directory("src", tree(count, text=b"new")), "to": "/app"}})


def unpack_zip(count: int) -> Arguments:
    return build_over(count, {"unpack": {"from": write_zip("a.zip", tree(count, text=b"new")), "to": "/app"}})


def unpack_tar(count: int) -> Arguments:
    return build_over(count, {"unpack": {"from": write_tar("a.tar", tree(count, text=b"new")), "to": "/app"}})


def remove(count: int) -> Arguments:
    return build_over(count, {"remove": "/app/**/*.h"})


def git(count: int) -> Arguments:
    write_directory("repo", tree(count, text=b"new"))
    script = "git init -q; git add .; git -c user.name=bench -c user.email=bench@localhost commit -qm Sources"
    subprocess.run(["sh", "-ec", script], cwd="repo", check=True)
    return build_over(count, {"git": {"url": "repo", "to": "/app"}})


def upgrade_large_wheel(count: int) -> Arguments:
    make_base({"wheel": write_wheel("p", 1, tree(count))})
    return ["build", recipe({"wheel": write_wheel("p", 2, tree(count, text=b"new"))})]


def uninstall(count: int) -> Arguments:
    make_base({"wheel": write_wheel("p", 1, tree(count))})
    return ["build", recipe({"uninstall": "p"})]


def run(count: int) -> Arguments:
    return build_over(count, {"run": "busybox mkdir /made; busybox tar -cf - app | busybox tar -xf - -C /made"})


def dockerfile_copy(count: int) -> Arguments:
    make_base(files=tree(count, "app/p"))
    write_directory("src", {**tree(count, text=b"new"), "Dockerfile": b"FROM base\nCOPY p /app/p"})
    return ["build", "src"]


def copy_from_stage(count: int) -> Arguments:
    make_base(files=tree(count, "app/p"))
    return ["build", write_directory("src", {"Dockerfile": b"FROM base AS a\nFROM scratch\nCOPY --from=a /app /app"})]


def index_layer(count: int) -> Arguments:
    make_base(files=tree(count, "app/p"))
    shutil.rmtree("store/indexes")
    return ["build", recipe({"symlink": {"path": "/link", "target": "app"}})]


FILES = 30_000
# Each prepares its inputs and gives the arguments to time. Beside it are its usual size and the unit of that.
JOBS: dict[Callable[[int], Arguments], tuple[int, str]] = {
    upgrade_modules: (1_000, "modules"),
    upgrade_wheels: (100, "wheels"),
    report_cells: (100, "cells"),
    mask_key: (30, "MB"),
    **dict.fromkeys([copy, unpack_zip, unpack_tar, remove, git, upgrade_large_wheel, uninstall], (FILES, "files")),
    **dict.fromkeys([run, dockerfile_copy, copy_from_stage, index_layer], (FILES, "files")),
}


def cost_of(job: Callable[[int], Arguments], size: int) -> Cost:
    Path("counts").mkdir()
    os.chdir("counts")
    os.environ["GRAFT_HOME"] = str(Path("store").absolute())
    try:
        cost = measure("graft.log", "graft", *job(size))
        if cost.status != 0:
            sys.exit(Path("graft.log").read_text())
        return cost
    finally:
        os.chdir("..")
        shutil.rmtree("counts")


def main(chosen: Iterable[str]) -> None:
    print("| Job | Usual size | CPU time, s | At ten times, s | Ratio | Memory at ten times, MB |\n" + "|---" * 6 + "|")
    for job, (size, unit) in JOBS.items():
        if not chosen or job.__name__ in chosen:
            usual, large = cost_of(job, size), cost_of(job, 10 * size)
            figures = f"{usual.cpu:.2f} | {large.cpu:.2f} | {large.cpu / usual.cpu:.1f} | {large.memory:.0f}"
            print(f"| {job.__name__} | {size:,} {unit} | {figures} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
