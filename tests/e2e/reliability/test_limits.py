"""Past a limit graft refuses, within a cap that the kernel enforces. Below it, large inputs work."""

import hashlib
import itertools
import json
import os
import subprocess
import tarfile
import zlib

import pytest

from helpers import indexes
from helpers.archives import file, shell_layer, symlink, tar, wheel, zip_of
from helpers.git import commit, git
from helpers.graft import SANITIZER_OPTIONS
from helpers.nightly import PYTHON, PYTHON_CONFIG, SITE
from helpers.registry import OCI, sha256
from helpers.server import Reply
from helpers.zeros import GIB, MIB, header, raw_zip, zip_of_zeros, zstd, zstd_of_zeros

LINK = {"symlink": {"path": "/link", "target": "a"}}
huge = [pytest.mark.soak, pytest.mark.huge]


def capped(memory=512 * MIB, seconds=10):
    """Of CPU time, which a busy machine does not change. Sanitizers reserve terabytes."""
    return [] if SANITIZER_OPTIONS else ["prlimit", f"--data={memory}", f"--cpu={seconds}"]


def aliases():
    return "graft: 1\nbase: scratch\nparams:\n  a0: &a0 [x]\n" + "".join(
        f"  a{i}: &a{i} [*a{i - 1}, *a{i - 1}, *a{i - 1}]\n" for i in range(1, 60)
    )


def doubling():
    return "FROM scratch\nENV a=0123456789\n" + "ENV a=$a$a\n" * 60


RECIPE = "graft: 1\nbase: scratch\n"
COMMANDS = {
    "r.yaml": ["resolve", "r.yaml"],
    "Dockerfile": ["build", "."],
    ".dockerignore": ["build", "."],
    "a.lock": ["build", "ok.yaml", "--lock", "a.lock"],
    "models.json": ["matrix", "matrix.yaml"],
    "stage.json": ["matrix", "stage.json"],
    "history.json": ["report", "ok.xml", "--history", "history.json"],
    "a.xml": ["report", "ok.xml", "--baseline", "a.xml"],
    "a": ["build", "unpack.yaml"],
}


@pytest.mark.parametrize(
    "name, content, saying",
    [
        ("r.yaml", aliases, "aliases expand to too much"),
        ("r.yaml", lambda: "#" * 3 * MIB, "larger than 2 MiB"),
        ("r.yaml", lambda: "- " * 500_000, "100 levels"),
        ("r.yaml", lambda: "[" * 100_000 + "]" * 100_000, "100 levels"),
        ("r.yaml", lambda: RECIPE + "params:\n" + "".join(f" p{i}: a\n" for i in range(100_000)), "10000 items"),
        (
            "r.yaml",
            lambda: RECIPE + f"params: {{a: {'x' * MIB}}}\nconfig:\n  user: " + "${{params.a}}" * 50_000,
            "larger than 256 MiB",
        ),
        ("Dockerfile", doubling, "variables expand to is larger than 4 MiB"),
        ("Dockerfile", lambda: "FROM scratch\n" + "USER a\n" * 100_000, "2000 instructions"),
        ("Dockerfile", lambda: "#" * 2 * MIB, "larger than 1 MiB"),
        (".dockerignore", lambda: "a\n" * MIB, "larger than 1 MiB"),
        ("a.lock", lambda: "[" * MIB, "100 levels"),
        ("stage.json", lambda: '{"a":' * MIB, "100 levels"),
        ("history.json", lambda: "[" + "{}," * 11_000_000 + "{}]", "20000000 JSON values"),
        ("history.json", None, "larger than 512 MiB"),
        ("models.json", lambda: json.dumps([{"id": i} for i in range(200_000)]), "20000 rows"),
        (
            "models.json",
            lambda: json.dumps(
                {
                    "default_scenarios": [{"isl": 1, "osl": 1, "concurrency": [1] * 50_000}],
                    "models": [{"display": "m", "path": "m", "prefix": "m", "runner": "r"}] * 50_000,
                }
            ),
            "20000 rows",
        ),
        ("a.xml", lambda: "<testsuite>" + "<a/>" * 21_000_000, "20000000 tags"),
        ("a", lambda: raw_zip([("a", b"\3\0", 1 << 60, 0)]), "larger than 256 GiB"),
        ("a", lambda: raw_zip([("a", b"\3\0", 17 * GIB, 0)]), "compression bomb"),
        (
            "a",
            lambda: raw_zip([("a", zlib.compress(os.urandom(MIB), wbits=-15), MIB, 0)], repeats=1000),
            "entries overlap",
        ),
        (
            "a",
            lambda: raw_zip([("a", zlib.compress(bytes(200 * MIB), wbits=-15), 1, 0)]),
            "longer than its stated size",
        ),
        ("a", lambda: header("a", 1 << 50) + bytes(1024), "larger than 256 GiB"),
        ("a", lambda: tar(symlink("a", "b" * 100_000)), "link's target is larger"),
        ("a", lambda: zip_of({"a/" * 2000 + "a": ""}), "256 levels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_past_a_limit_is_refused(graft, name, content, saying):
    graft.write("Dockerfile", "FROM scratch\nCOPY ok.yaml /\n")
    graft.write("ok.yaml", RECIPE)
    graft.write("ok.xml", '<testsuite><testcase name="a"/></testsuite>')
    graft.write("unpack.yaml", RECIPE + "steps: [{unpack: {from: a, to: /}}]")
    graft.write("matrix.yaml", RECIPE + "checks: [{name: c, run: a, matrix: {from: models.json}}]")
    path = graft.write(name, content() if content else "")
    if not content:
        os.truncate(path, 600 * MIB)
    graft.fails(*COMMANDS[name], saying=saying, wrapper=capped())


def test_a_glob_with_many_wildcards_takes_no_exponential_time(graft):
    graft.write("a.zip", zip_of({"a/" * 100 + "b": ""}))
    graft.run(
        "build",
        graft.recipe("scratch", {"unpack": {"from": "a.zip", "to": "/", "exclude": ["**/" * 30 + "c"]}}),
        wrapper=capped(),
    )


def test_an_env_file_has_a_limit(graft, base):
    graft.fails(
        "run",
        "--rm",
        "--env-file",
        graft.write("env", "A=b\n" * MIB),
        base.name,
        "true",
        status=125,
        saying="larger than 1 MiB",
        wrapper=capped(),
    )


def with_layer(registry, blob, diff_id=None):
    image = registry.repository()
    image.put_layers([image.put_blob(OCI["zstd"], blob)], [diff_id or sha256(b"")])
    return image


def deep_files():
    return b"".join(header(f"{i}/" + "a/" * 250 + "f") for i in range(21_000))


@pytest.mark.parametrize(
    "blob, saying, cap",
    [
        (lambda: zstd_of_zeros(100 * GIB), "follows the end of its tar", {}),
        (lambda: zstd(header("a", 300 * GIB)) + zstd_of_zeros(300 * GIB), "larger than 256 GiB", {}),
        (lambda: zstd(header("a/" * 1000 + "a")), "256 levels", {}),
        pytest.param(
            lambda: (zstd(header("a", GIB)) + zstd_of_zeros(GIB)) * 200, "compression bomb", {"seconds": 60}, marks=huge
        ),
        pytest.param(
            lambda: zstd(header("a") * 100_000) * 1000, "5000000 files", {"memory": 2 * GIB, "seconds": 60}, marks=huge
        ),
        pytest.param(lambda: zstd(deep_files()), "5000000 files", {"memory": 2 * GIB, "seconds": 60}, marks=huge),
        pytest.param(
            lambda: zstd(file("a", xattrs={"user.a": "a" * 500_000})[0].tobuf()) * 10_000,
            "names and attributes",
            {"memory": 2 * GIB, "seconds": 60},
            marks=huge,
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_layer_past_a_limit_is_refused(graft, upstream, blob, saying, cap):
    graft.fails("build", graft.recipe(with_layer(upstream, blob()).name, LINK), saying=saying, wrapper=capped(**cap))


def test_a_sparse_file_counts_by_its_whole_size(graft):
    os.truncate(graft.write("holes", ""), 100 * GIB)
    subprocess.run(["tar", "--sparse", "-cf", "a.tar", "holes"], cwd=graft.directory, check=True)
    graft.fails(
        "build",
        graft.recipe("scratch", {"unpack": {"from": "a.tar", "to": "/"}}),
        saying="compression bomb",
        wrapper=capped(),
    )


def test_a_shared_index_that_is_a_bomb_is_ignored(graft, upstream):
    image = upstream.repository()
    image.put_image([tar(file("a"))])
    indexes.share(image, image.config()["rootfs"]["diff_ids"][0], zstd_of_zeros(100 * GIB))
    assert (
        "ignoring a shared index" in graft.run("build", graft.recipe(image.name, LINK), wrapper=capped(2 * GIB)).stderr
    )


def test_a_wheels_scripts_have_a_limit(graft, make_base):
    step = {
        "wheel": wheel(
            graft.directory,
            "p",
            "1",
            {},
            entry_points="[console_scripts]\n" + "".join(f"s{i} = a:b\n" for i in range(50_000)),
        ).name
    }
    graft.fails(
        "build",
        graft.recipe(make_base(PYTHON, config=PYTHON_CONFIG).name, step),
        saying="10000 scripts",
        wrapper=capped(),
    )


def test_an_image_past_a_limit_is_refused(graft, upstream):
    image = upstream.repository()
    layer = image.put_blob(OCI["plain"], tar())
    image.put_layers([layer] * 501, [layer["digest"]] * 501, "layers")
    graft.fails("inspect", f"{image.name}:layers", saying="500 layers", wrapper=capped())
    top = image.put_image([], "nested")
    for _ in range(10):
        top = image.put_manifest({"schemaVersion": 2, "mediaType": OCI["index"], "manifests": [top]}, "nested")
    graft.fails("inspect", f"{image.name}:nested", saying="8 levels", wrapper=capped())


def test_a_server_cannot_go_on_for_ever(graft, upstream, base, serve):
    proxy, pages = serve(upstream), itertools.count()
    proxy.rules.append(
        lambda r: "/tags/list" in r.path and Reply(200, {"Link": f'<{r.path}?last={next(pages)}>; rel="next"'}, b"{}")
    )
    graft.fails("prune", proxy.name(base), "--match", "*", "--keep", "1", saying="2000 pages", wrapper=capped())
    proxy.rules[:] = [lambda r: "/manifests/" in r.path and Reply(200, body=b" " * 50 * MIB)]
    graft.fails("inspect", proxy.name(base), status=1, saying="larger than the limit", wrapper=capped())
    proxy.rules[:] = [
        lambda r: Reply(200, {f"X-{i}": "a" * 1000 for i in range(2000)}) if "/manifests/" in r.path else None
    ]
    graft.fails("inspect", proxy.name(base), status=1, saying="headers are larger", wrapper=capped())


def test_submodules_have_a_depth(graft):
    path = graft.directory / "repo"
    head = commit(path, {".gitmodules": '[submodule "s"]\npath = s\nurl = ./\n'})
    for _ in range(18):
        git(path, "update-index", "--add", "--cacheinfo", f"160000,{head},s")
        git(path, "commit", "--quiet", "-m", "Deeper")
        head = git(path, "rev-parse", "HEAD")
    graft.fails(
        "build",
        graft.recipe("scratch", {"git": {"url": "repo", "ref": "main", "to": "/s", "submodules": "true"}}),
        saying="16 levels",
    )


def digest_of_parts(*parts):
    digest = hashlib.sha256()
    for part in parts:
        for chunk in [part] if isinstance(part, bytes) else [bytes(64 * MIB)] * (part // (64 * MIB)):
            digest.update(chunk)
    return "sha256:" + digest.hexdigest()


@pytest.mark.soak
@pytest.mark.huge
@pytest.mark.parametrize("format", [tarfile.PAX_FORMAT, tarfile.GNU_FORMAT], ids=["pax", "base-256"])
def test_case_4_a_file_of_8_gib_in_a_base(graft, upstream, format):
    first, rest = header("zeros", 8 * GIB, format), tar(file("after", "intact"))
    image = upstream.repository()
    image.put_layers(
        [
            image.put_blob(OCI["plain"], shell_layer()),
            image.put_blob(OCI["zstd"], zstd(first) + zstd_of_zeros(8 * GIB) + zstd(rest)),
        ],
        [sha256(shell_layer()), digest_of_parts(first, 8 * GIB, rest)],
    )
    assert graft.out(
        "run", "--rm", image.name, "sh", "-c", "stat -c %s /zeros; cat /after", wrapper=capped(seconds=100)
    ).split() == [str(8 * GIB), "intact"]
    graft.run("gc", "--all")


@pytest.mark.soak
@pytest.mark.huge
def test_case_4_a_file_of_8_gib_in_a_wheel(graft, make_base, target):
    files = {
        "p/z": b"intact",
        "p-1.dist-info/WHEEL": b"Wheel-Version: 1.0\n",
        "p-1.dist-info/METADATA": b"Name: p\n",
        "p-1.dist-info/RECORD": b"",
    }
    step = {"wheel": graft.write("p-1-py3-none-any.whl", zip_of_zeros("p/a", 8 * GIB, files)).name}
    graft.run(
        "build",
        graft.recipe(make_base(PYTHON, config=PYTHON_CONFIG).name, step),
        "--push",
        "-t",
        target.name,
        wrapper=capped(seconds=100),
    )
    listings = [
        subprocess.run(["tar", "-tvz"], input=target.blob(layer), capture_output=True, check=True).stdout.decode()
        for layer in target.manifest()["layers"][2:]
    ]
    sizes = {line.split()[-1]: int(line.split()[2]) for listing in listings for line in listing.splitlines()}
    assert (sizes[f"{SITE}/p/a"], sizes[f"{SITE}/p/z"]) == (8 * GIB, 6)


@pytest.mark.soak
@pytest.mark.huge
def test_a_layer_may_have_two_million_files(graft, upstream, target):
    plain = b"".join(
        header(f"usr/lib/package{i // 100}/module{i}.py", format=tarfile.USTAR_FORMAT) for i in range(2_000_000)
    ) + bytes(1024)
    image = with_layer(upstream, subprocess.check_output(["zstd", "-c"], input=plain), sha256(plain))
    graft.run(
        "build",
        graft.recipe(image.name, {"remove": ["/usr/lib/package19999/module1999999.py"]}),
        "--push",
        "-t",
        target.name,
        wrapper=capped(2 * GIB, 60),
    )
    assert b".wh.module1999999.py" in zlib.decompress(target.blob(target.manifest()["layers"][1]), 31)
