"""A habit from Docker, or an operand of the wrong kind, gets a hint that leads to the right command."""

import re

import pytest

from helpers.graft import REPOSITORY
from helpers.program import Program

STEP = {"config": {"env": {"A": "b"}}}


@pytest.mark.parametrize(
    "typed, advice, status",
    [
        ("create app", "graft run -d", 2),
        ("restart web", "graft stop NAME", 2),
        ("container restart web", "graft stop NAME", 2),
        ("attach web", "graft logs -f", 2),
        ("stats", "the host's 'top'", 2),
        ("image history app", "graft inspect", 2),
        ("network create net", "--network bridge", 2),
        ("compose up", "graft run -d", 2),
        ("buildx create --use", "needs no builder", 2),
        ("-H tcp://127.0.0.1:1 ps", "no daemon", 2),
        ("run --runtime=nvidia local:app", "--gpus all", 125),
        ("container run --restart always local:app", "systemd", 125),
        ("run --uts host local:app", "'graft run --help' lists the flags", 125),
        ("logs -ft web", "--tail", 2),
        ("prune -af", "graft system prune", 2),
    ],
)
def test_dockers_habits_get_advice_and_no_guess(graft, typed, advice, status):
    said = graft.fails(*typed.split(), saying=advice, status=status).stderr
    assert "did you mean" not in said and "use one of" not in said


def test_the_advice_names_commands_and_flags_that_exist(tmp_path):
    program = Program(tmp_path)
    sources = "".join(path.read_text() for path in (REPOSITORY / "src/cli/help").glob("*.cpp"))
    advised = re.findall(r"'graft ([a-z][^']*)'", sources)
    assert len(advised) > 20
    for line in advised:
        program.assert_takes(*line.split())


@pytest.mark.parametrize(
    "typed, status",
    [
        ("run ./recipe.yaml", 125),
        ("run atom-source", 125),
        ("check recipe.yaml", 2),
        ("audit atom-source", 2),
        ("inspect recipe.yaml", 2),
        ("diff recipe.yaml local:app", 2),
        ("copy recipe.yaml oci:out", 2),
        ("verify recipe.yaml", 2),
    ],
)
def test_a_recipe_in_place_of_an_image_is_asked_of_no_registry(graft, typed, status):
    graft.recipe("scratch", STEP)
    words = typed.split()
    graft.fails(*words, saying=["is a recipe", f"'graft build {words[1]}'"], status=status)


def test_a_local_image_may_have_the_name_of_a_shipped_recipe(graft):
    graft.run("build", graft.recipe("scratch", STEP), "-t", "atom-source")
    graft.run("inspect", "atom-source")


@pytest.mark.parametrize(
    "name, advice",
    [
        ("app:1", "graft push"),
        ("ubuntu", "graft init --base IMAGE"),
        ("recipe", "did you mean 'recipe.yaml'?"),
        ("project", "did you mean 'project/graft.yaml'?"),
        ("Dockerfile", "graft build -f Dockerfile ."),
        (".", "'graft build .' builds its Dockerfile"),
    ],
)
def test_something_else_in_place_of_a_recipe(graft, name, advice):
    for file in ("recipe.yaml", "project/graft.yaml", "Dockerfile"):
        graft.write(file, "")
    graft.fails("publish", name, saying=[f"'{name}' is not a recipe", advice])


def test_a_name_that_only_the_store_has_gets_the_hint_local(graft, target):
    name = f"{target.name}:1"
    assert "local:" not in graft.fails("copy", name, "oci:out", saying="was not found").stderr
    graft.run("build", graft.recipe("scratch", STEP), "-t", name)
    graft.fails("copy", name, "oci:out", saying=f"write local:{name}")
    graft.fails("build", graft.recipe(name, STEP), saying=f"write local:{name}")
    graft.run("build", graft.recipe(f"local:{name}", STEP))


@pytest.mark.parametrize("has_parameter", [True, False])
@pytest.mark.parametrize("machine", ["root"], indirect=True)
def test_a_missing_gpu_is_one_short_error(machine, base, target, has_parameter):
    condition = {"if": "${{ params.gpu }}"} if has_parameter else {}
    checks = [
        {"name": "imports", "run": "true"},
        {"name": "kernel", "gpu": True, "run": "true", **condition},
        {"name": "models", "gpu": True, "run": "true", "matrix": [{"model": "a"}, {"model": "b"}], **condition},
    ]
    recipe = machine.recipe(
        base.name,
        STEP,
        params={"gpu": True} if has_parameter else {},
        checks=checks,
        publish={"to": target.name, "tags": ["one"]},
    )
    for words in (["publish", recipe], ["build", recipe, "--check"], ["check", base.name, "--recipe", recipe]):
        error, hint = machine.run(*words, status=3).stderr.splitlines()[-2:]
        assert error.startswith("error: no GPU was found for the checks 'kernel'") and len(error) < 90
        assert "'models'" in error and "--stage" in hint and ("--set gpu=false" in hint) == has_parameter
    assert "one" not in target.tags()
    if has_parameter:
        machine.run("publish", recipe, "--set", "gpu=false")
        assert "one" in target.tags()


@pytest.mark.parametrize("machine", ["root"], indirect=True)
def test_a_missing_gpu_hides_no_other_failure(machine, base):
    checks = [{"name": "kernel", "gpu": True, "run": "true"}, {"name": "unit", "run": "false"}]
    said = machine.run("build", machine.recipe(base.name, STEP, checks=checks), "--check", status=3).stderr
    error, hint = said.splitlines()[-2:]
    assert "no GPU was found for the check 'kernel'; the check 'unit' did not pass" in error and "unit.log" in hint


def test_a_missing_path_is_not_taken_for_a_registry(graft):
    graft.fails("repro", "../absent", saying=["starts a path", "check that the path exists"], status=125)


def test_a_night_whose_build_failed_is_called_so(graft, base):
    graft.run("publish", graft.recipe(base.name, checks=[{"name": "a", "run": "true"}]))
    graft.run("publish", graft.recipe(base.name, {"run": "false"}, checks=[{"name": "a", "run": "true"}]), status=1)
    for command, status in [("report", 2), ("triage", 2), ("repro", 125)]:
        graft.fails(command, "graft-results", saying=["holds no", "leaves none"], status=status)
