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
        assert re.fullmatch(r"\d{8}-\d{4} latest", " ".join(sorted(target.tags())))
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
    graft.write("requirements.txt", "-e .\n")
    graft.write("my_tool.py", "import helper\n")
    graft.run("init", "--base", "local:python")
    assert publish(graft, target) == {"import": "passed"}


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
        ("setup.py", "", "python:3.12-slim"),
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
