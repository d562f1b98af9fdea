"""What a wheel or uninstall step does beyond matching pip: refusals, warnings and layouts."""

import hashlib
import json
import os
import platform

import pytest

from helpers.archives import directory, file, layer_members, symlink, tar, wheel, zip_of
from helpers.judge import snapshot
from helpers.server import Reply
from helpers.site import INTERPRETER, PATH, SITE, installed

MACHINE = platform.machine()


@pytest.fixture(scope="module")
def with_python(make_base):
    def make(*members):
        return make_base(tar(*INTERPRETER, *members), config=PATH)

    return make


@pytest.fixture(scope="module")
def python(with_python):
    return with_python()


@pytest.mark.parametrize(
    "tag, fits",
    [
        ("py2.py3-none-any", True),
        ("py38-none-any", True),
        ("cp311-none-any", True),
        ("py2-none-any", False),
        ("py312-none-any", False),
        ("cp311-cp311-linux_M", True),
        ("cp310-cp310-linux_M", False),
        ("cp38-abi3-manylinux2014_M", True),
        ("cp312-abi3-linux_M", False),
        ("cp311-cp311t-linux_M", False),
        ("cp311-cp311-manylinux_2_31_M", True),
        ("cp311-cp311-manylinux_2_34_M", False),
        ("cp311-cp311-manylinux_2_34_M.manylinux1_M", True),
        ("cp311-cp311-musllinux_1_1_M", False),
        ("cp311-cp311-linux_s390x", False),
        ("cp311-cp311-win_amd64", False),
        ("pp311-pypy311_pp73-linux_M", False),
    ],
)
def test_a_wheels_tags_must_fit_the_images_python(graft, python, tag, fits):
    tag = tag.replace("_M", f"_{MACHINE}")
    recipe = graft.recipe(python.name, {"wheel": wheel(graft.directory, "p", "1", {"p.py": ""}, tag=tag).name})
    if fits:
        graft.run("build", recipe)
    else:
        graft.fails("build", recipe, saying=[f"{tag} do not fit", "/opt/env/bin/python", "3.11"])


def test_glibc_is_read_from_its_layer_where_no_database_tells(graft, make_base):
    base = make_base(
        tar(
            file("usr/bin/python3.11"),
            symlink("usr/bin/python3", "python3.11"),
            file("etc/redhat-release"),
            file("usr/lib64/libc.so.6", b"\0GNU C Library (GNU libc) stable release version 2.34.\n"),
        )
    )
    path = wheel(graft.directory, "p", "1", {}, tag=f"cp311-cp311-manylinux_2_35_{MACHINE}")
    graft.fails("build", graft.recipe(base.name, {"wheel": path.name}), saying="glibc 2.34")


def test_fedoras_python_has_a_platlib_of_its_own(graft, make_base, built):
    base = make_base(
        tar(file("usr/bin/python3.12"), symlink("usr/bin/python3", "python3.12"), file("etc/redhat-release"))
    )
    wheel(graft.directory, "p", "1", {"native.py": "", "{data}/purelib/pure.py": ""}, purelib=False)
    root = built(base, {"wheel": "*.whl"})
    assert (root / "usr/local/lib64/python3.12/site-packages/native.py").exists()
    assert (root / "usr/local/lib/python3.12/site-packages/pure.py").exists()


def test_requires_python_is_enforced(graft, python):
    path = wheel(graft.directory, "p", "1", {}, metadata="Requires-Python: >=3.11.5\n")
    graft.fails("build", graft.recipe(python.name, {"wheel": path.name}), saying=[">=3.11.5", "3.11.4"])


def test_python_is_found_by_path_or_by_name(graft, make_base, built):
    base = make_base(
        tar(file("v v/bin/python"), file("v v/pyvenv.cfg", "home = /usr/bin\n"), directory("v v/lib/python3.9"))
    )
    wheel(graft.directory, "p", "1", {"p.py": ""}, entry_points="[console_scripts]\np = p:main\n")
    graft.fails("build", graft.recipe(base.name, {"wheel": "*.whl"}), saying=["no python or python3", "python: "])
    for steps in (
        [{"wheel": {"from": "*.whl", "python": "/v v/bin/python"}}],
        [{"config": {"env": {"PATH": "/v v/bin"}}}, {"wheel": "*.whl"}],
    ):
        root = built(base, *steps)
        assert (root / "v v/lib/python3.9/site-packages/p.py").exists()
        assert (root / "v v/bin/p").read_text().startswith("#!/bin/sh\n'''exec' '/v v/bin/python' ")


@pytest.mark.parametrize("owner, expected", [("", (1000, 1000)), ("root", (0, 0)), ("jenkins", (1000, 1001))])
def test_files_go_to_the_owner_of_site_packages_by_default(graft, python, built, owner, expected):
    wheel(graft.directory, "p", "1", {"p/__init__.py": ""})
    root = built(python, {"wheel": {"from": "*.whl", "owner": owner}})
    assert {entry[1:3] for entry in snapshot(root / SITE).values()} == {expected}


def damage(path, kind):
    data = bytearray(path.read_bytes())
    entry = data.index(b"PK\1\2")  # the first file's record in the central directory
    if kind == "cut":
        del data[len(data) // 2 :]
    elif kind == "data":
        data[5000] ^= 0x10
    else:
        offset, change = {"crc": (16, 1), "longer": (24, -1), "shorter": (24, 1), "stream": (20, 1), "early": (20, -1)}[
            kind
        ]
        value = int.from_bytes(data[entry + offset : entry + offset + 4], "little") + change
        data[entry + offset : entry + offset + 4] = value.to_bytes(4, "little")
    path.write_bytes(data)


@pytest.mark.parametrize(
    "kind, saying",
    [
        ("cut", "cut short"),
        ("crc", "p/big.bin: it fails its CRC"),
        ("data", "p/big.bin: it fails its CRC"),
        ("longer", "longer than its stated size"),
        ("shorter", "shorter than its stated size"),
        ("stream", "ends before its stated length"),
        ("early", "cut short"),
    ],
)
def test_a_damaged_wheel_moves_no_tag_and_spoils_nothing(graft, python, target, kind, saying):
    files = {"p/big.bin": os.urandom(600_000)}
    recipe = graft.recipe(python.name, {"wheel": "*.whl"}, publish={"to": target.name, "tags": ["v1"]})
    damage(wheel(graft.directory, "p", "1", files), kind)
    graft.fails("publish", recipe, saying=["p-1-py3-none-any.whl is damaged", saying, "hint: "])
    assert target.all_tags() == {}
    assert list((graft.store / "tmp").iterdir()) == list((graft.store / "blobs/sha256").iterdir()) == []
    wheel(graft.directory, "p", "1", files)
    graft.run("publish", recipe)


@pytest.mark.parametrize(
    "options, saying",
    [
        ({"files": {"../../evil.py": ""}}, "leaves its destination"),
        ({"files": {"/etc/passwd": ""}}, "leaves its destination"),
        ({"files": {"{data}/scripts/../../../evil": ""}}, "leaves its destination"),
        ({"files": {"{data}/elsewhere/x": ""}}, "not in purelib"),
        ({"files": {"q-1.dist-info/METADATA": ""}}, "2 .dist-info directories"),
        ({"files": {}, "entry_points": "[console_scripts]\n../../evil = p:main\n"}, "leaves its destination"),
        ({"files": {}, "entry_points": "[console_scripts]\np = p:main(); import os\n"}, "MODULE:FUNCTION"),
        ({"files": {}, "unlisted": {"p-1.dist-info/WHEEL": "Wheel-Version: 2.0\n"}}, "Wheel-Version"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_invalid_wheel_is_refused(graft, python, options, saying):
    path = wheel(graft.directory, "p", "1", **options)
    graft.fails("build", graft.recipe(python.name, {"wheel": path.name}), saying=[path.name, saying])


def test_a_glob_must_not_match_two_versions_of_a_project(graft, python):
    wheel(graft.directory, "p", "1", {})
    wheel(graft.directory, "P", "2", {})
    graft.fails("build", graft.recipe(python.name, {"wheel": "*.whl"}), saying="are the same project")


def test_case_3_two_wheels_with_one_file(graft, python, built, target):
    for name in "ab":
        wheel(graft.directory, name, "1", {"ns/__init__.py": f"# {name}"})
    root = built(python, {"wheel": "*.whl"})
    names = [entry.name for entry in layer_members(target.blob(target.manifest()["layers"][-1]))]
    assert len(names) == len(set(names))
    assert (root / SITE / "ns/__init__.py").read_text() == "# b"
    assert f"b overwrites files of a: /{SITE}/ns/__init__.py" in graft.last_stderr


def test_case_17_a_second_owner_of_a_file_is_named(graft, with_python, built):
    base = with_python(*installed("pytorch_triton_rocm", "3", ["triton/__init__.py", "triton/amd.py"]))
    wheel(graft.directory, "triton", "3", {"triton/__init__.py": "new"})
    root = built(base, {"wheel": "*.whl"})
    assert "triton overwrites files of pytorch-triton-rocm" in graft.last_stderr
    assert (root / SITE / "triton/__init__.py").read_text() == "new"

    root = built(base, {"uninstall": "PyTorch-Triton.ROCm"}, {"wheel": "*.whl"})
    assert "warning" not in graft.last_stderr
    assert sorted(os.listdir(root / SITE)) == ["triton", "triton-3.dist-info"]
    assert os.listdir(root / SITE / "triton") == ["__init__.py"]

    root = built(base, {"wheel": "*.whl"}, {"uninstall": "pytorch-triton-rocm"})
    assert os.listdir(root / SITE / "triton") == ["__init__.py"]


def test_only_requirements_that_the_change_breaks_are_reported(graft, with_python):
    base = with_python(
        *installed("torch", "2.7.0", []),
        *installed("dep", "1.5+rocm", []),
        *installed("vision", "1", [], "Requires-Dist: torch (==2.7.0)\nRequires-Dist: never-there\n"),
    )
    requirements = [
        "absent>=1",
        "dep>=2",
        "Dep[x]==1.5",
        "later",
        'old; python_version < "3.9"',
        'tests; extra == "test"',
    ]
    wheel(graft.directory, "torch", "2.7.1", {}, metadata="".join(f"Requires-Dist: {r}\n" for r in requirements))
    wheel(graft.directory, "later", "1", {})
    said = graft.run("build", graft.recipe(base.name, {"wheel": "torch-*.whl"}, {"wheel": "later-*.whl"})).stderr
    assert [line for line in said.splitlines() if line.startswith("warning")] == [
        "warning: torch 2.7.1 requires absent>=1, which is not installed (step 1, wheel)",
        "warning: torch 2.7.1 requires dep>=2, but 1.5+rocm is installed (step 1, wheel)",
        "warning: vision 1 requires torch==2.7.0, but 2.7.1 is installed (step 1, wheel)",
    ]


def test_uninstall_leaves_what_is_not_the_projects_and_says_so(graft, with_python, built):
    base = with_python(
        *installed("p", "1", ["p/__init__.py", "../../../../../etc/victim", "ns/p/a.py"]),
        *installed("q", "1", ["ns/q/a.py"]),
        file(f"{SITE}/p/jit/tuned.csv"),
    )
    root = built(base, {"uninstall": ["p", "typo"]})
    assert (root / "etc/victim").exists() and os.listdir(root / SITE / "ns") == ["q"]
    assert f"no RECORD lists: /{SITE}/p/jit/tuned.csv" in graft.last_stderr
    assert "outside /opt/env, which stay: /etc/victim" in graft.last_stderr
    assert "typo is not installed" in graft.last_stderr


def test_eggs_of_every_kind_are_removed(graft, with_python, built):
    base = with_python(
        file(f"{SITE}/easy-install.pth", "/src/a\n./b-1-py3.11.egg\n/src/other\n"),
        file(f"{SITE}/amd-a.egg-link", "/src/a\n."),
        file("opt/env/bin/a-tool"),
        file("src/a/amd_a.egg-info/entry_points.txt", "[console_scripts]\na-tool = a:main\n"),
        file(f"{SITE}/b-1-py3.11.egg/EGG-INFO/PKG-INFO"),
        file(f"{SITE}/c-1-py3.11.egg-info/installed-files.txt", "../c/x.py\n\n"),
        file(f"{SITE}/c/x.py"),
        file(f"{SITE}/d-1.egg-info/top_level.txt", "d\n\nd_mod\nshared\n"),
        file(f"{SITE}/d/x.py"),
        file(f"{SITE}/d_mod.py"),
        file(f"{SITE}/d-1.egg-info/namespace_packages.txt", "shared\n"),
        file(f"{SITE}/shared/x.py"),
        file(f"{SITE}/e-1.egg-info", "Name: e\n"),
    )
    root = built(base, {"uninstall": ["amd-a", "b", "c", "d"]})
    assert sorted(os.listdir(root / SITE)) == ["e-1.egg-info", "easy-install.pth", "shared"]
    assert (root / SITE / "easy-install.pth").read_text() == "/src/other\n"
    assert (root / "src/a").exists() and not (root / "opt/env/bin/a-tool").exists()
    graft.fails("build", graft.recipe(base.name, {"uninstall": "e"}), saying=["does not list its files", "'remove'"])


def test_a_bundle_is_downloaded_once_for_its_files_and_its_wheel(graft, python, built, serve):
    inner = wheel(graft.directory / "dist", "p", "1+git1", {"p.py": "inside"})
    bundle = zip_of(
        {f"dist/{inner.name}": inner.read_bytes(), "dist/more/q-1-py3-none-any.whl": "", "build/lib.so": ""}
    )
    server = serve()
    server.rules.append(lambda r: Reply(200, body=bundle if r.path.endswith(".zip") else inner.read_bytes()))
    url = f"http://{server.host}/artifacts.zip"
    root = built(
        python,
        {"unpack": {"from": url, "to": "/ci", "exclude": ["dist"]}},
        {"wheel": {"from": url, "match": "dist/*.whl"}},
    )
    assert (root / SITE / "p.py").read_text() == "inside" and os.listdir(root / "ci") == ["build"]
    assert len(server.seen("GET")) == 1

    url = f"http://{server.host}/p-1%2Bgit1-py3-none-any.whl"
    root = built(python, {"wheel": url + "?signature=hush"})
    origin = json.loads((root / SITE / "p-1+git1.dist-info/direct_url.json").read_text())
    assert origin["url"] == url
    assert origin["archive_info"]["hashes"] == {"sha256": hashlib.sha256(inner.read_bytes()).hexdigest()}
    assert (built(python, {"wheel": {"from": ".", "match": "dist/*.whl"}}) / SITE / "p.py").exists()


def test_a_package_with_only_stray_bytecode_left_goes_whole(with_python, built):
    base = with_python(*installed("p", "1", ["p/__init__.py"]), file(f"{SITE}/p/gen/__pycache__/x.cpython-311.pyc"))
    assert os.listdir(built(base, {"uninstall": "p"}) / SITE) == []


def test_match_is_not_ignored_beside_wheels(graft, python):
    wheel(graft.directory, "p", "1", {})
    graft.fails("build", graft.recipe(python.name, {"wheel": {"from": "*.whl", "match": "q*"}}), saying="'match'")
