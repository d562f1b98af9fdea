"""`graft init` writes a recipe that builds, passes its checks and is published, as it stands."""

import json
import os
import re

import jsonschema
import pytest
import yaml

from helpers import downloads
from helpers.archives import wheel
from helpers.git import commit, git
from helpers.nights import days_ago

PYPROJECT = """\
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"

[project]
name = "My-Tool"  # as on the index
version = "1.0"
dependencies = ["helper"]
"""
TEST = "import helper, my_tool\n\ndef test_it():\n    assert my_tool.answer == 42\n"


@pytest.fixture
def project(graft, index, pip_base):
    """An empty project, and a local image `python` whose pip uses an index of the tests."""
    index.add_all(downloads.LATER_PROJECTS.directory(), downloads.SETUPTOOLS.directory())
    index.add("helper", "1.0")
    graft.run("build", graft.recipe(pip_base.name, config={"env": {"PIP_INDEX_URL": index.url}}), "-t", "python")
    graft.directory /= "Some Project"
    graft.directory.mkdir()
    return graft.directory


def publish(graft, target, status=0):
    """Runs what `init` said to run, and returns the checks' results."""
    text = (graft.directory / "graft.yaml").read_text()
    said = re.findall(r"  graft (.*)", graft.last_stderr)
    jsonschema.validate(yaml.safe_load(text), json.loads(graft.out("schema")))
    assert len(said) == 2
    for line in said:
        graft.run(*re.sub(r"REGISTRY/\S+", target.name, line).split(), status=status)
    if status == 0:
        assert re.fullmatch(r"\d{8}-\d{6} latest", " ".join(sorted(target.tags())))
    return {check["name"]: check["status"] for check in graft.results()["checks"]}


def test_a_checkout_with_a_pyproject_and_tests(graft, project, target):
    files = {"pyproject.toml": PYPROJECT, "src/my_tool/__init__.py": "answer = 42\n", "tests/test_it.py": TEST}
    commit(project, files | {".gitignore": "ignored\n"})
    graft.write("ignored", "")
    graft.write(".env", "TOKEN=1").chmod(0o600)
    assert graft.out("init", "--base", "local:python") == "graft.yaml"
    assert publish(graft, target) == {"import": "passed", "tests": "passed"}
    assert not {"ignored", ".env"} & set(graft.out("run", "--rm", "my-tool", "ls", "-A").split())


def test_the_newest_wheel_is_taken_and_a_failing_test_holds_the_tags(graft, project, target):
    graft.write("pyproject.toml", PYPROJECT)
    graft.write("my_tool.py", "answer = 42\n")
    graft.write("tests/test_it.py", TEST)
    os.utime(wheel(project / "dist", "my_tool", "1.9", {"my_tool.py": "answer = 42"}), (0, 0))
    wheel(project / "dist", "my_tool", "1.10", {"my_tool.py": "answer = 41"}, metadata="Requires-Dist: helper\n")
    graft.run("init", "--base", "local:python")
    assert publish(graft, target, status=3) == {"import": "passed", "tests": "failed"}
    assert "41 == 42" in graft.log("tests")
    assert not target.has("latest")


def test_a_wheel_alone(graft, project, target):
    wheel(project / "dist", "my_tool", "1.0", {"my_tool.py": ""}, metadata="Requires-Dist: helper\n")
    graft.run("init", "--base", "local:python")
    assert publish(graft, target) == {"starts": "passed"}
    graft.run("run", "--rm", "some-project", "python3", "-c", "import my_tool, helper")


def test_scripts_with_requirements_in_a_repository_without_commits(graft, project, target):
    git(project, "init")
    graft.write("pyproject.toml", "[tool.ruff]\nline-length = 100\n")
    graft.write("requirements.txt", "helper\n")
    graft.write("main.py", "import helper\nprint(helper.version)\n")
    graft.run("init", "--base", "local:python")
    assert publish(graft, target) == {"syntax": "passed"}
    assert graft.out("run", "--rm", "some-project", "python3", "main.py") == "1.0"


def test_requirements_that_name_the_project_itself(graft, project, target):
    graft.write("pyproject.toml", PYPROJECT)
    graft.write("requirements.txt", "-r requirements/base.txt\n")
    graft.write("requirements/base.txt", "-e .\n")
    graft.write("my_tool.py", "import helper\n")
    graft.run("init", "--base", "local:python")
    assert publish(graft, target) == {"import": "passed"}


def test_a_wheel_that_is_older_than_the_sources_is_not_taken(graft, project, target):
    os.utime(wheel(project / "dist", "my_tool", "0.1", {"my_tool.py": "answer = 41"}), (0, 0))
    graft.write("pyproject.toml", PYPROJECT)
    graft.write("my_tool.py", "answer = 42\n")
    graft.write("tests/test_it.py", TEST)
    graft.run("init", "--base", "local:python")
    assert publish(graft, target) == {"import": "passed", "tests": "passed"}


def test_the_shells_index_reaches_the_command_that_installs_the_project(graft, project, pip_base, index):
    graft.write("pyproject.toml", PYPROJECT)
    graft.write("my_tool.py", "import helper\n")
    graft.env["PIP_INDEX_URL"] = index.url
    graft.run("init", "--base", pip_base.name)
    graft.run("build", "--check")


def test_a_src_directory_without_a_build_file_and_a_submodule(graft, project, target):
    commit(project.parent / "library", {"data": "inner"})
    commit(project, {"src/my_tool.py": "answer = 42\n", "tests/test_it.py": TEST.replace("helper, ", "")})
    git(project, "-c", "protocol.file.allow=always", "submodule", "add", "../library", "lib")
    commit(project, {})
    graft.run("init", "--base", "local:python")
    assert publish(graft, target) == {"syntax": "passed", "tests": "passed"}
    assert graft.out("run", "--rm", "some-project", "cat", "lib/data") == "inner"


@pytest.mark.parametrize("place", ["no repository", "no commit", "checkout", "subdirectory"])
def test_what_is_private_or_ignored_stays_out(graft, base, place):
    top = graft.directory / "top"
    graft.directory = top / "service" if place == "subdirectory" else top
    graft.directory.mkdir(parents=True)
    (top / ".gitignore").write_text("*.pem\n!public.pem\n")
    if place == "no commit":
        git(top, "init")
    elif place != "no repository":
        commit(top, {})
    private = [".env.local", "a/.env", ".aws/credentials", "a/key [1].pem", "env/pyvenv.cfg", "history.json"]
    if place != "checkout":
        graft.write(".dockerignore", "notes\n")
        private.append("notes/mine")
    for name in [*private, "a/public.pem"]:
        graft.write(name, "x")
    graft.run("init", "--base", base.name)
    graft.run("build", "-t", "app")
    script = 'for name; do test ! -e "$name" || echo "$name"; done'
    assert graft.out("run", "--rm", "app", "sh", "-c", script, "-", *private, "a/public.pem") == "a/public.pem"


def test_a_login_in_the_requirements_is_refused(graft):
    graft.write("requirements.txt", "--extra-index-url http://bob:hunter2pw@127.0.0.1:1/simple\n")
    assert "hunter2pw" not in graft.fails("init", saying=["has a login", "PIP_EXTRA_INDEX_URL"]).stderr
    assert not (graft.directory / "graft.yaml").exists()


def test_a_bad_night_is_explained_and_reproduced_with_the_recipe_as_it_stands(graft, project, target):
    def night(age, status):
        graft.run("publish", "--set", f"to={target.name}", "--history", "h.json", status=status)
        record = ["--history", "h.json", "--record", "--date", days_ago(age)]
        return graft.json("report", "graft-results", *record, status=status)

    commit(project, {"pyproject.toml": PYPROJECT, "my_tool.py": "answer = 42\n", "tests/test_it.py": TEST})
    graft.run("init", "--base", "local:python")
    graft.run("copy", "local:python", "oci:../python")
    recipe = project / "graft.yaml"
    recipe.write_text(recipe.read_text().replace("local:python", "oci:../python").replace("history.json", "h.json"))
    (project / ".git/info/exclude").write_text("graft-results\nh.json\n")
    night(1, 0)
    bad = commit(project, {"my_tool.py": "answer = 41\n"})
    last = commit(project, {"README": ""})
    assert [each["commit"] for each in night(0, 3)["commits"]] == [last, bad]

    found = graft.json("triage", "graft-results", "--history", "h.json", "--repeat", "1", status=3)["findings"]
    assert [(each["cell"], each["first_bad"]) for each in found] == [("tests", bad)]
    assert "test session starts" not in graft.last_stderr
    commit(project, {"my_tool.py": "answer = 43\n"})
    graft.use_empty_store()
    done = graft.run("repro", "graft-results", "--cell", "tests", "--network", "none", "--", "cat", "my_tool.py")
    assert done.stdout == "answer = 41\n" and "GPU" not in done.stderr


def test_a_dockerfile_is_the_base(graft, base, target):
    graft.directory /= "project"
    graft.write("Dockerfile", f"FROM {base.name}\nCOPY main.py /\n")
    graft.write("main.py", "")
    graft.run("init")
    assert publish(graft, target) == {"starts": "passed"}
    graft.run("run", "--rm", "project", "cat", "/main.py")


def test_a_project_without_python(graft, base, target):
    graft.directory /= "project"
    graft.write("build/tool", "x")
    graft.run("init", "--base", base.name)
    assert publish(graft, target) == {"files": "passed"}
    assert graft.out("run", "--rm", "project", "cat", "build/tool") == "x"


@pytest.mark.parametrize(
    ("file", "text", "image"),
    [
        ("README", "", "debian:stable-slim"),
        ("setup.py", b"# Andr\xe9", "python:3.12-slim"),
        ("pyproject.toml", '[project]\nrequires-python = ">=3.9"', "python:3.12-slim"),
        ("pyproject.toml", '[project]\nrequires-python = ">=3.13"', "python:3.13-slim"),
        ("pyproject.toml", '[project]\nrequires-python = ">=3.8,<3.11"', "python:3.10-slim"),
        ("dist/a-1-cp311-cp311-linux_x86_64.whl", "", "python:3.11-slim"),
        ("setup.py", "setup(setup_requires=['setuptools_scm'])", "python:3.12"),
    ],
)
def test_the_default_base_suits_the_project(graft, file, text, image):
    graft.write(file, text)
    assert graft.json("init")["file"] == "graft.yaml"
    params = yaml.safe_load((graft.directory / "graft.yaml").read_text())["params"]
    assert params == {"base": "docker.io/library/" + image, "to": ""}


def test_nothing_is_overwritten_or_written_for_a_bad_base(graft):
    graft.fails("init", "--base", "No Image", saying="--base")
    assert not (graft.directory / "graft.yaml").exists()
    mine = graft.write("graft.yaml", "mine")
    graft.fails("init", saying="graft.yaml exists already")
    assert mine.read_text() == "mine"
