"""Seeded random inputs, with other programs as the judges of what graft makes of them."""

import io
import random
import shutil
import tarfile
import zipfile

import pytest

from helpers.archives import Executable, directory, file, hardlink, symlink, tar, wheel
from helpers.docker import private_containerd
from helpers.judge import snapshot
from helpers.nightly import PYTHON, PYTHON_CONFIG, SITE
from helpers.soak import rounds


def random_layer(dice, parent="t", depth=0):
    members = [directory(parent, dice.choice([0o755, 0o700, 0o1777]), owner=dice.randrange(3))]
    if depth and dice.random() < 0.2:
        members.append(file(f"{parent}/.wh..wh..opq"))
    for name in dice.sample("abcd", dice.randint(1, 3)):
        kind = dice.choice(["file", "twins", "link", "whiteout"] + ["directory"] * (3 - depth))
        path, mode = f"{parent}/{name}", dice.choice([0o644, 0o4755])
        if kind == "file":
            members.append(file(path, str(dice.random()), mode=mode, owner=dice.randrange(3)))
        elif kind == "twins":
            members += [file(path, str(dice.random())), hardlink(f"{path}2", path)]
        elif kind == "link":
            members.append(symlink(path, dice.choice(["nowhere", "..", "a", "/t/b"])))
        elif kind == "whiteout":
            members.append(file(f"{parent}/.wh.{name}"))
        else:
            members += random_layer(dice, path, depth + 1)[dice.random() < 0.2 :]
    return members


@pytest.mark.parametrize("seed", range(rounds(8, 40)))
def test_the_merged_view_and_the_unpacked_layers_are_what_buildah_unpacks(
    graft, make_base, target, buildah, built, seed
):
    dice = random.Random(seed)
    base = make_base(*[tar(*random_layer(dice)) for _ in range(5)])
    expected = snapshot(buildah.files(base.name) / "t")

    # With nothing unpacked, COPY takes all that it knows from the view.
    graft.write("context/Dockerfile", f"FROM scratch\nCOPY --from={base.name} /t /t\n")
    graft.run("build", "context", "--push", "-t", target.name + ":copy")
    assert snapshot(buildah.files(target.name + ":copy") / "t") == expected

    listing = (
        "find /t -exec stat -c '%n %A %u' {} + 2>/dev/null; find /t -type f -exec sha256sum {} + 2>/dev/null; true"
    )
    theirs = sorted(buildah.run(base.name, "sh", "-c", listing).splitlines())
    assert len(theirs) > len(expected)
    assert sorted(graft.out("run", "--rm", base.name, "sh", "-c", listing).splitlines()) == theirs

    # A file in each directory, under parents that must stay as they are.
    markers = [f"{path}/marker" for path, entry in expected.items() if entry[0].startswith("d")] + ["marker"]
    for marker in markers:
        graft.write(f"tree/{marker}", "")
    after = snapshot(built(base, {"copy": {"from": "tree", "to": "/t"}}) / "t")
    assert {path: entry for path, entry in after.items() if path not in markers} == expected
    assert len(after) == len(expected) + len(markers)


def random_wheel(graft, seed, count):
    dice, files = random.Random(seed), {}
    for i in range(count):
        size = dice.choice([0, 1, 511, 512, 513, 32_768, 70_000, 600_000 if i < 8 else 100])
        content = dice.choice(
            [
                dice.randbytes,
                bytes,
                lambda size: (dice.randbytes(dice.randint(1, 300)) * size)[:size] if size < 1e5 else b"ab" * size,
            ]
        )(size)
        files[f"p/{dice.choice(['', 'd/', 'é' * 70 + '/'])}{i}"] = dice.choice([bytes, Executable])(content)
    return files, wheel(
        graft.directory,
        "p",
        "1",
        files,
        level=dice.choice([0, 1, 6, 9]),
        streamed=dice.random() < 0.5,
        zip64=dice.random() < 0.5,
        method=dice.choice([zipfile.ZIP_DEFLATED] * 5 + [zipfile.ZIP_STORED]),
    )


@pytest.fixture(scope="module")
def python(make_base):
    return make_base(PYTHON, config=PYTHON_CONFIG)


@pytest.mark.parametrize("seed", range(rounds(8, 40)))
def test_a_spliced_layer_equals_its_wheel(graft, python, target, seed):
    files, path = random_wheel(graft, seed, 30)
    graft.run("build", graft.recipe(python.name, {"wheel": path.name}), "--push", "-t", target.name)
    with tarfile.open(fileobj=io.BytesIO(target.blob(target.manifest()["layers"][-1]))) as layer:
        found = {
            member.name.removeprefix(SITE + "/"): (layer.extractfile(member).read(), member.mode)
            for member in layer
            if member.isfile() and ".dist-info/" not in member.name
        }
    assert found == {
        name: (content, 0o755 if isinstance(content, Executable) else 0o644) for name, content in files.items()
    }


@pytest.mark.parametrize(
    "release, helper",
    [
        ("distribution", None),
        ("distribution", "unpigz"),
        *[
            pytest.param("unstable", helper, marks=[pytest.mark.soak, pytest.mark.huge])
            for helper in (None, "igzip", "unpigz")
        ],
    ],
)
def test_containerd_unpacks_a_spliced_layer(graft, python, target, tmp_path_factory, release, helper):
    files, path = random_wheel(graft, 1, 500)
    graft.run("build", graft.recipe(python.name, {"wheel": path.name}), "--push", "-t", target.name)
    home = tmp_path_factory.mktemp("containerd")
    (home / "bin").mkdir()
    if helper:
        graft.write(home / "bin" / helper, f'#!/bin/sh\necho >>{home}/used\nexec {shutil.which(helper)} "$@"\n').chmod(
            0o755
        )
    with private_containerd(release, home) as ctr:
        ctr("images", "pull", "--plain-http", *(["--local"] if release == "unstable" else []), target.name + ":latest")
    assert (home / "used").exists() == bool(helper)
    (site,) = [each.parent for each in home.glob(f"data/*overlayfs/snapshots/*/fs/{SITE}/p")]
    assert {name: (site / name).read_bytes() for name in files} == files
