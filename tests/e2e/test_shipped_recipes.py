"""The shipped recipes, end to end, on bases with the real images' users, paths and Python layout."""

import json
import os
import re
import shutil
import time
from pathlib import Path

import pytest

from helpers.archives import wheel, zip_of
from helpers.atom import ATOM_TEST, settings, setup_script
from helpers.checks import check, give_gpu
from helpers.downloads import PYTORCH_PREFIX, SERIES
from helpers.git import commit, git
from helpers.github import stamp
from helpers.graft import REPOSITORY, digest_of
from helpers.judge import snapshot
from helpers.manual import block
from helpers.python import PYTHON_TAG


def test_recipes_lists_and_prints_them(graft):
    files = sorted((REPOSITORY / "recipes").glob("*.yaml"))
    assert [line.split()[0] for line in graft.run("recipes").stdout.splitlines()] == [path.stem for path in files] != []
    for path, listed in zip(files, graft.json("recipes"), strict=True):
        assert graft.run("recipes", path.stem).stdout == path.read_text() == listed["text"]
        # Every host is a parameter.
        assert not re.search(r"(?<!shipped)://|\.(io|com)\b", path.read_text().split("\ninputs:")[1])


@pytest.mark.parametrize("ci_image", ["venv", "conda"], indirect=True)
def test_pytorch_nightly_gives_what_ci_tests(graft, nightly, pytorch, s3, target, buildah):
    nightly.build()
    digest = digest_of(graft.run("publish", *nightly.arguments))
    assert target.tags() == {
        "nightly": digest,
        f"nightly-{time.strftime('%Y%m%d', time.gmtime())}-{pytorch.head[:7]}": digest,
    }
    assert len(s3.seen("GET")) == 1 and graft.log("import").startswith(
        f"{PYTORCH_PREFIX}/lib/python{SERIES}/site-packages/torch"
    )

    root = buildah.files(f"{target.name}:nightly")
    checkout = root / "var/lib/jenkins/pytorch"
    for tree in (checkout, root / PYTORCH_PREFIX[1:] / f"lib/python{SERIES}/site-packages/torch"):
        assert {entry[1:3] for entry in snapshot(tree).values()} == {(1000, 1000)}
    assert (checkout / "build/lib/libtorch.so").read_text() == "so" and os.listdir(checkout / "dist") == ["extra"]
    assert not [name for name in snapshot(root) if name.endswith("artifacts.zip") or Path(name).match("torch*.whl")]
    assert os.readlink(root / "workspace/pytorch") == "/var/lib/jenkins/pytorch"
    copy = shutil.copytree(checkout, graft.directory / "copy")
    assert git(copy, "log", "--format=%H") == pytorch.head and git(copy, "status", "--porcelain") == ""

    graft.use_empty_store()
    assert graft.json("verify", f"{target.name}:nightly")["rebuilt"] == digest
    nightly.build(hip=None)
    graft.run("publish", *nightly.arguments, status=3)
    assert target.tags()["nightly"] == digest


def test_pytorch_nightly_builds_from_its_lock_without_the_api(graft, nightly, pytorch, github, target, buildah):
    nightly.build()
    locked = pytorch.head
    graft.run("resolve", *nightly.arguments, "--set", "history=blobless", "-o", "lock.json")
    nightly.build()
    github.requests.clear()
    graft.run("build", "pytorch-nightly", "--lock", "lock.json", "--push", "-t", target.name)
    assert not github.requests
    copy = shutil.copytree(buildah.files(target.name) / "var/lib/jenkins/pytorch", graft.directory / "copy")
    assert git(copy, "log", "--format=%H").split() == git(pytorch.directory, "log", "--format=%H", locked).split()


def where(buildah, image, package):
    return buildah.run(image, "python", "-c", f"import {package}; print({package}.where)")


def test_aiter_wheel_replaces_the_editable_install(graft, github, s3, atom_dev, target, buildah):
    heads = []
    for age in range(2):
        heads.append(commit(github.root / "ROCm/aiter", {}, 1_700_000_000 + age))
        path = wheel(
            graft.directory / "dist",
            "amd_aiter",
            f"0.1+g{heads[-1][:7]}",
            {"aiter/__init__.py": f"where = '{heads[-1]}'"},
            tag=f"{PYTHON_TAG}-{PYTHON_TAG}-linux_{os.uname().machine}",
            purelib=False,
        )
        github.add_run(
            "ROCm/aiter",
            "aiter-test.yaml",
            heads[-1],
            artifacts={f"aiter-whl-1-py{SERIES}": zip_of({path.name: path.read_bytes()})},
        )
    s3.put(
        "main/latest.json",
        json.dumps(
            {
                "branch": "main",
                "commit": heads[1],
                "timestamp": stamp(1_800_000_000),
                "wheels": {PYTHON_TAG: {"wheel_name": path.name, "wheel_url": s3.put(path.name, path.read_bytes())}},
            }
        ),
    )
    arguments = [
        "aiter-wheel",
        *settings(base=atom_dev.name, manifest=f"{s3.url}/main/latest.json", python=SERIES, to=target.name),
    ]

    newest = graft.json("publish", *arguments)
    assert not github.blobs.requests and where(buildah, target.name, "aiter") == heads[1]
    assert target.config()["config"]["Labels"]["org.opencontainers.image.base.name"].endswith(":nightly_202612241348")
    assert not list(buildah.files(target.name).glob("opt/venv/lib/*/site-packages/__editable__*aiter*"))

    (tag,) = graft.json("publish", *arguments, "--set", f"commit={heads[0][:7]}")["tags"]
    assert where(buildah, f"{target.name}:{tag}", "aiter") == heads[0] and target.tags()["latest"] == newest["digest"]
    graft.use_empty_store()
    graft.run("verify", f"{target.name}:{tag}")


@pytest.fixture
def atom(github):
    repo = github.root / "ROCm/ATOM"
    commit(repo, {"setup.py": setup_script("atom", "atom")})
    commit(
        repo,
        {"atom/__init__.py": "where = 'first'", "atom/gone/a.py": "", "atom/was_file": "", ".gitignore": "*.log\n"},
    )
    commit(repo, {"atom/__init__.py": "where = 'second'"})
    return repo


def test_atom_source_takes_a_commit_and_keeps_what_was_built(graft, github, atom, atom_dev, target, buildah):
    graft.run(
        "publish",
        "atom-source",
        *settings(
            base=atom_dev.name,
            source=f"http://{github.web.host}/ROCm/ATOM.git",
            commit=git(atom, "rev-parse", "--short", "HEAD~"),
            to=target.name,
        ),
    )
    assert where(buildah, target.name, "atom") == "first"
    package = buildah.files(target.name) / "app/ATOM/atom"
    assert (package / "mesh/target/release/libmesh.so").read_text() == "built" and not (package / "old.py").exists()
    graft.use_empty_store()
    graft.run("verify", target.name)


@pytest.mark.parametrize("changed", ["atom/mesh/src/lib.rs", "pyproject.toml"])
def test_atom_source_stops_when_what_it_cannot_rebuild_has_changed(graft, atom, atom_dev, changed):
    graft.write(atom / changed, "new")
    arguments = ["build", "atom-source", *settings(base=atom_dev.name, source=atom)]
    graft.fails(*arguments, saying=[changed, "--set stale=true"])
    graft.run(*arguments, "--set", "stale=true")


def test_a_recipe_builds_on_what_another_left_in_the_store(graft, atom, atom_dev):
    graft.run(
        "build", graft.recipe(atom_dev.name, {"symlink": {"path": "/first", "target": "kept"}}), "-t", "mine:aiter"
    )
    _, second = re.findall(r"^\$ (.*)", block("docs/guides/custom-image.md", "atom-source", "console"), re.M)
    graft.run(*second.split()[1:], cwd=atom)
    assert (
        graft.out(
            "run", "--rm", "mine:both", "python", "-c", "import atom, os; print(os.readlink('/first'), atom.where)"
        )
        == "kept second"
    )


def test_atom_source_takes_a_checkout_with_its_edits(graft, atom, atom_dev, target, buildah):
    shutil.rmtree(atom / "atom/gone")
    (atom / "atom/was_file").unlink()
    for name, text in {
        "__init__.py": "where = 'edited'",
        "staged.py": "",
        "new/un tracked.py": "",
        "was_file/now.py": "",
        "a.log": "",
    }.items():
        graft.write(atom / "atom" / name, text)
    git(atom, "add", "atom/staged.py")
    arguments = ["publish", "atom-source", *settings(base=atom_dev.name, source=".", to=target.name)]
    graft.run(*arguments, cwd=atom)
    assert where(buildah, target.name, "atom") == "edited"
    checkout = buildah.files(target.name) / "app/ATOM"
    assert sorted(os.listdir(checkout / "atom")) == ["__init__.py", "mesh", "new", "staged.py", "was_file"]
    assert graft.json(*arguments, cwd=atom)["unchanged"]  # its own results are no edit

    graft.write(atom / "atom/staged.py", "a syntax error")
    graft.run(*arguments, cwd=atom, status=3)
    graft.run(*arguments, "--set", "commit=main", cwd=atom)
    assert where(buildah, target.name, "atom") == "second"


def test_case_18_a_checkout_in_the_working_directory_does_not_pass_for_the_package(graft, atom_dev):
    """With an editable install that uses a finder, `import atom` then succeeds and gives nothing."""

    def run(workdir, *arguments, status):
        check(
            graft,
            atom_dev.name,
            {
                "mounts": [{"from": "shipped://check_import.py", "to": "/tmp/c.py"}],
                "workdir": workdir,
                "setup": ["mkdir -p /w/atom/atom", ["python", "-c", "import atom"]],
                "run": ["python", "/tmp/c.py", *arguments],
            },
            status=status,
        )
        return graft.log("c")

    assert run("/", "atom", "--below", "/app/ATOM", status=0) == "/app/ATOM/atom/__init__.py\n"
    assert "empty namespace package: /w/atom hides" in run("/w", "atom", "--below", "/app/ATOM", status=3)
    assert "not among the installed files" in run("/", "aiter", "--distribution", "amd-aiter", status=3)


@pytest.mark.parametrize("machine", ["root"], indirect=True)
def test_atom_source_gates_on_each_models_score(machine, atom, atom_dev):
    give_gpu(machine, 90500)
    results = {"Meta-Llama-3-8B-Instruct": 0.75, "No score": None, "MTP": 0.75, "Nightly": 0.75}
    models = [
        {
            "model_name": name,
            "model_path": f"org/m{i}",
            "test_level": "nightly" if name == "Nightly" else "main",
            "env_vars": "A=1",
            "extraArgs": "-x '1 2'",
            "accuracy_threshold": 0.73,
            **({"mtp_accept_threshold": 0.6} if name == "MTP" else {}),
        }
        for i, name in enumerate(results)
    ]
    for i, score in enumerate(results.values()):
        machine.write(
            f"models/org/m{i}/remote",
            json.dumps(
                {
                    "results": {"gsm8k": {"exact_match,flexible-extract": score}},
                    "atom_ci_metadata": {"mtp_acceptance_rate": 59},
                }
            ),
        )
    commit(
        atom,
        {
            ".github/benchmark/models_accuracy.json": json.dumps(models),
            ".github/scripts/atom_test.sh": ATOM_TEST,
            ".github/scripts/download_model_with_lock.sh": "cat $2/remote > $2/score",
            "accuracy_test_results/0.json": "{}",
        },
    )
    arguments = ["atom-source", *settings(base=atom_dev.name, source=atom, gpu="true", model_cache="models")]
    assert [job["cell"] for job in json.loads(machine.out("matrix", *arguments))["include"]] == [
        "sources",
        "smoke",
        "Meta-Llama-3-8B-Instruct",
    ]
    machine.run(
        "publish", *arguments, "--set", "levels=pr main", "--only", "accuracy", status=3, env={"HF_TOKEN": "hf_token"}
    )
    good, unscored, mtp = machine.results()["checks"][2:-1]
    assert (
        good["status"] == "passed"
        and "null" in unscored["reason"]
        and "'mtp_acceptance' is 0.59, below" in mtp["reason"]
    )
    assert (
        machine.directory / "graft-results" / good["kept"][1]
    ).read_text() == "serving /models/org/m0 with 4 arguments, 1, ***\nstopped\n"
