"""The same inputs give the same digest."""

import os
import random
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from helpers.archives import file, symlink, tar, wheel
from helpers.git import commit
from helpers.graft import BINARY, Graft, digest_of

NOBODY = 65534


def write_inputs(graft, base):
    """One of each step. The large file spans many of the compressor's chunks."""
    dice = random.Random(1)
    large = " ".join(str(dice.random()) for _ in range(200_000))
    wheel(graft.directory / "dist", "p", "1", {"p/large.txt": large}, entry_points="[console_scripts]\np = p:main\n")
    for name in dice.sample(["b", "a", "Z", "\u00e4", "a-b", "a.b", "d/e"], 7):
        graft.write(f"tree/{name}", large if name == "a" else name)
    graft.write("a.tar", tar(file("x", "x")))
    commit(graft.directory / "repo", {"large": large, "run": "#!/bin/sh\n"})
    return graft.recipe(
        base.name,
        {"wheel": "dist/*.whl"},
        {"git": {"url": "repo", "to": "/src"}},
        {"copy": {"from": "tree", "to": "/t"}},
        {"unpack": {"from": "a.tar", "to": "/u"}},
        {"symlink": {"path": "/l", "target": "t"}},
        {"remove": "/tmp"},
        config={"env": {"A": "b"}},
    )


@pytest.fixture(scope="module")
def python(make_base):
    return make_base(tar(file("usr/local/bin/python3.11"), symlink("usr/local/bin/python", "python3.11")))


def test_store_time_locale_umask_user_and_threads_change_nothing(graft, python, request):
    first = digest_of(graft.run("build", write_inputs(graft, python)))

    time.sleep(1.1)
    elsewhere = Path(tempfile.mkdtemp())
    request.addfinalizer(lambda: shutil.rmtree(elsewhere))
    other = Graft(elsewhere)
    usual = os.umask(0o077)
    try:
        recipe = write_inputs(other, python)
    finally:
        os.umask(usual)
    binary = shutil.copy(BINARY, elsewhere)
    subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", elsewhere], check=True)
    result = subprocess.run(
        ["taskset", "-c", str(min(os.sched_getaffinity(0))), binary, "build", elsewhere / recipe],
        cwd="/",
        env={**other.env, "LC_ALL": "C.UTF-8", "TZ": "XXX-9"},
        umask=0o077,
        user=NOBODY,
        group=NOBODY,
        extra_groups=[],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert digest_of(result) == first


def test_checks_and_tags_change_nothing(graft, base, target):
    step = {"symlink": {"path": "/l", "target": "t"}}
    plain = digest_of(graft.run("build", graft.recipe(base.name, step)))
    graft.use_empty_store()
    recipe = graft.recipe(
        base.name, step, checks=[{"name": "c", "run": "true"}], publish={"to": target.name, "tags": ["t"]}
    )
    assert digest_of(graft.run("publish", recipe)) == plain


def test_a_layer_is_reused_until_its_input_changes_or_it_is_damaged(graft, base):
    graft.write("f", "one")
    recipe = graft.recipe(base.name, {"copy": {"from": "f", "to": "/f"}})
    first = digest_of(graft.run("build", recipe))
    again = graft.run("build", recipe)
    assert "cached)" in again.stderr and digest_of(again) == first

    blob = graft.store / "blobs/sha256" / graft.json("inspect", "local:app")["layers"][-1]["digest"].split(":")[1]
    intact = blob.read_bytes()
    blob.write_bytes(bytes(len(intact)))
    assert digest_of(graft.run("build", recipe)) == first and blob.read_bytes() == intact

    graft.write("f", "two")
    assert digest_of(graft.run("build", recipe)) != first


def test_created_is_the_epoch_or_the_newest_commit_or_the_bases(graft, base):
    def created(*steps, **options):
        graft.run("build", graft.recipe(base.name, *steps), **options)
        return graft.json("inspect", "local:app")["created"]

    commit(graft.directory / "old", {}, time=1_000_000_000)
    commit(graft.directory / "new", {}, time=1_500_000_000)
    steps = [{"git": {"url": name, "to": f"/{name}"}} for name in ("old", "new")]
    assert created() == "2024-05-06T07:08:09Z"
    assert created(*steps) == "2017-07-14T02:40:00Z"
    assert created(*steps, env={"SOURCE_DATE_EPOCH": "0"}) == "1970-01-01T00:00:00Z"
    graft.fails("build", "recipe.yaml", env={"SOURCE_DATE_EPOCH": "soon"}, saying="SOURCE_DATE_EPOCH")
