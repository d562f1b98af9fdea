"""Installs the same wheels with graft and with real pip, in three real Pythons, and compares trees.

The intended differences are all in `comparable` and `assert_same` below, and in docs/wheels.md.
"""

import csv
import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest

from helpers import downloads
from helpers.archives import Executable, wheel
from helpers.downloads import PUBLISHED, SERIES
from helpers.judge import snapshot
from helpers.python import Python


def made_up_wheels(where, version):
    """For what published wheels seldom do."""
    old = version == "1"
    tool = f"def main():\n    print('tool {version}')\n\nclass A:\n    b = staticmethod(main)\n"
    wheel(
        where,
        "Odd_Names",
        version,
        {
            'odd/a, "b".py': version,
            "odd/caf\u00e9.txt": "",
            "odd/empty/": "",
            f"odd/{'long' * 40}/x.py": "",
            "odd/run": Executable(b"#!/bin/sh\n"),
            "odd/was_file" if old else "odd/was_file/now.py": "",
            "odd/was_dir/x.py" if old else "odd/was_dir": "",
            f"only_{version}/deep/x.py": "",
            f"odd{version}.pth": "#",
        },
    )
    wheel(
        where,
        "all_areas",
        version,
        {
            "{data}/purelib/pure.py": version,
            "{data}/platlib/plat/x.py": version,
            "{data}/headers/sub/a.h": version,
            f"{{data}}/data/share/areas/v{version}.txt": "",
            "{info}/licenses/LICENSE": "",
            "{data}/scripts/marked": Executable(b"#!python -u\r\nprint('marked')\n"),
            "{data}/scripts/unmarked": "#!pythonw\n",
            "{data}/scripts/shell": Executable(b"#!/bin/sh\necho shell\n"),
        },
        purelib=False,
        streamed=True,
    )
    wheel(
        where,
        "tools",
        version,
        {"tools/cli.py": tool},
        zip64=True,
        entry_points=(
            f"[console_scripts]\nTool = tools.cli:main [extra]\ntool{version}=tools.cli:A.b\n"
            "[gui_scripts]\nwindow = tools.cli:main\n[other]\nplugin = tools\n"
        ),
    )
    wheel(
        where,
        "reused",
        version,
        {"reused/a.py": "before"},
        method=zipfile.ZIP_STORED,
        unlisted={"reused/a.py": f"after {version}", f"reused/unlisted{version}.py": ""},
    )
    wheel(where, "same_version", "1", {f"same/v{version}.py": "", f"{{info}}/note{version}": ""})


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    where = tmp_path_factory.mktemp("wheels")
    for age, version, published in [("old", "1", downloads.OLD_WHEELS), ("new", "2", downloads.NEW_WHEELS)]:
        shutil.copytree(published.directory(), where / age)
        made_up_wheels(where / age, version)
    return where


@pytest.fixture(scope="module", params=["venv", "conda", "debian"])
def python(request, python_root, tmp_path_factory):
    root = tmp_path_factory.mktemp(request.param) / "root"
    debian = Python(python_root, "/usr/bin/python3", "/usr/local/bin").copy(root)
    if request.param == "debian":
        return debian
    if request.param == "venv":
        debian.run(debian.interpreter, "-m", "venv", "/opt/venv")
    else:
        shutil.copytree(downloads.CONDA_PYTHON.directory(), root / "opt/conda", symlinks=True)
    return Python(root, f"/opt/{request.param}/bin/python", f"/opt/{request.param}/bin")


def comparable(root):
    """A tree, with the intended differences taken out."""
    tree = snapshot(root)

    def is_launcher(path):
        return (
            path.parent.name == "bin"
            and path.is_file()
            and not path.is_symlink()
            and b"sys.exit(" in (text := path.read_bytes())
            and text.startswith(b"#!")
            and len(text) < 400
        )

    for name, (*attributes, content) in tree.items():
        path = root / name
        if path.parent.suffix == ".dist-info" and path.name == "INSTALLER":
            content = "graft or pip"
        elif path.parent.suffix == ".dist-info" and path.name == "direct_url.json":
            # pip has the wheel's directory in the URL, and only its later versions add the hash.
            content = json.loads(path.read_text())["url"].split("/")[-1]
        elif path.parent.suffix == ".dist-info" and path.name == "RECORD":
            site = path.parent.parent
            content = [
                row[:1] if row[0].endswith(("/INSTALLER", "/direct_url.json")) or is_launcher(site / row[0]) else row
                for row in csv.reader(path.read_text().splitlines())
            ]
        elif is_launcher(path):
            content = path.read_text().splitlines()[0]  # the rest varies between versions of pip too
        tree[name] = (*attributes, content)
    return tree


def assert_same(ours, pips):
    ours, pips = comparable(ours), comparable(pips)
    # pip leaves some emptied directories behind, which would still import.
    holding_files = {str(parent) for path, entry in pips.items() if entry[0][0] != "d" for parent in Path(path).parents}
    emptied = {
        path for path in pips.keys() - ours.keys() - holding_files if "-packages/" in path and pips[path][0][0] == "d"
    }
    # pip deletes even these once they are empty.
    emptied |= {"usr/local/bin", f"usr/local/lib/python{SERIES}/dist-packages"} - pips.keys()
    differences = {
        path: (ours.get(path), pips.get(path))
        for path in (ours.keys() | pips.keys()) - emptied
        if ours.get(path) != pips.get(path)
    }
    assert not differences, "\n".join(
        f"{path}:\n graft {a}\n pip   {b}" for path, (a, b) in sorted(differences.items())
    )


@pytest.mark.parametrize("upgrade", [False, True], ids=["fresh", "upgrade"])
def test_graft_installs_what_pip_installs(graft, upstream, built, python, wheels, upgrade):
    reference = python.copy(graft.directory / "pip")
    if upgrade:
        reference.pip_install(wheels / "old")  # with bytecode
        assert list(reference.root.glob("**/tqdm/__pycache__/*.pyc"))
    base = reference.push(upstream)
    reference.pip_install(wheels / "new", "--no-compile")

    root = built(base, {"wheel": f"{wheels}/new/*.whl", "deps": False})
    assert len(list((wheels / "new").iterdir())) == 15
    assert_same(root, reference.root)

    ours = Python(root, python.interpreter, python.scripts)
    for script in ("Tool", "tool2", "window", "marked", "shell"):
        assert ours.run(f"{python.scripts}/{script}") == reference.run(f"{python.scripts}/{script}") != ""
    assert ours.run(f"{python.scripts}/tqdm", "--version").strip() == PUBLISHED["tqdm"][1]


def test_graft_uninstalls_what_pip_uninstalls(graft, upstream, built, python, wheels):
    reference = python.copy(graft.directory / "pip")
    reference.pip_install(wheels / "old")
    base = reference.push(upstream)
    projects = [name.split("-")[0] for name in os.listdir(wheels / "old")]
    reference.run(python.interpreter, "-m", "pip", "uninstall", "--yes", *projects)
    assert_same(built(base, {"uninstall": projects}), reference.root)


@pytest.mark.parametrize("style", ["editable", "develop"])
def test_a_wheel_replaces_an_editable_install_as_in_pip(graft, upstream, built, python_root, style):
    debian = Python(python_root, "/usr/bin/python3", "").copy(graft.directory / "pip")
    debian.run(debian.interpreter, "-m", "venv", "/opt/venv")
    reference = Python(debian.root, "/opt/venv/bin/python", "/opt/venv/bin")
    reference.pip_install(downloads.SETUPTOOLS.directory())
    graft.write("pip/src/aiter/__init__.py", "where = 'source'")
    graft.write(
        "pip/src/setup.py",
        "import setuptools\nsetuptools.setup(name='amd-aiter', version='1', packages=['aiter'],"
        " entry_points={'console_scripts': ['aiter-old = aiter:main']})",
    )
    if style == "editable":
        reference.run(
            reference.interpreter,
            "-m",
            "pip",
            "install",
            "--no-index",
            "--no-build-isolation",
            "--use-pep517",
            "-e",
            "/src",
        )
    else:
        reference.run("/bin/sh", "-c", f"cd /src && {reference.interpreter} setup.py develop")
    probe = [reference.interpreter, "-c", "import aiter; print(aiter.where)"]
    assert reference.run(*probe) == "source\n"

    base = reference.push(upstream)
    wheel(graft.directory / "dist", "amd_aiter", "2", {"aiter/__init__.py": "where = 'wheel'"})
    reference.pip_install(graft.directory / "dist", "--no-compile")
    root = built(base, {"wheel": "dist/*.whl"})
    assert_same(root, reference.root)
    assert Python(root, "", "").run(*probe) == "wheel\n"
