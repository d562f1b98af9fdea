"""What the program says about itself."""

import re
import subprocess

import pytest

from helpers.graft import BINARY, REPOSITORY
from helpers.program import Program, commands_of, listed_commands

RECIPE = """
graft: 1
name: app
params:
  greeting: hello    # what the image says first
base: scratch
steps:
  - config: {env: {GREETING: "${{ params.greeting }}"}}
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("help"))


@pytest.fixture(scope="module")
def helps(program):
    """The help of each command and of each group."""
    names = {*program.flags, *(name.split()[0] for name in program.flags)}
    return {name: program.out("help", *name.split()) for name in names}


def test_the_program_alone_says_where_to_start(program):
    text = program.out()
    assert text == program.out("help") == program.out("--help")
    started = re.findall(r"^  graft (.*?)  ", text.partition("Start here:")[2], re.M)
    assert "init" in started
    for line in started:
        program.assert_takes(*line.split())
    commands = listed_commands(text)
    assert len(commands) == len(set(commands)) and len(re.findall(r"commands:$", text, re.M)) > 4


def test_every_help_fits_80_columns(program, helps):
    recipes = [program.out("build", name, "--help") for name in program.parameters]
    lines = [line for text in [program.out(), *helps.values(), *recipes] for line in text.splitlines()]
    assert [line for line in lines if (len(line) > 80 and "://" not in line) or line != line.rstrip()] == []


def test_every_command_has_examples_with_flags_that_exist(program, helps):
    for name, text in helps.items():
        examples = text.partition("\nExamples:\n")[2].split("\n\n")
        for example in examples:
            found = re.fullmatch(r"  # [A-Z].*\n  (graft .*)", example)
            assert found, name
            ((_, *words),) = commands_of(found[1])
            program.assert_takes(*words)


def test_the_reference_is_not_stale():
    made = subprocess.check_output([REPOSITORY / "scripts/make-command-reference", BINARY], text=True)
    is_current = made == (REPOSITORY / "docs/reference/commands.md").read_text()
    assert is_current, "run scripts/make-command-reference >docs/reference/commands.md"
    assert "\n## graft publish\n" in made and "\n### graft volume ls\n" in made and "### graft image ls" not in made


@pytest.mark.parametrize(
    "words",
    [
        *(f"{command} r.yaml" for command in ("build", "publish", "resolve", "matrix", "bisect", "repro")),
        "check app --recipe r.yaml",
    ],
)
def test_help_shows_the_parameters_of_the_recipe_that_is_named(graft, words):
    graft.write("r.yaml", RECIPE)
    assert re.search(r"greeting=hello\s+what the image says first", graft.out(*words.split(), "--help"))
    assert "greeting" not in graft.out(words.split()[0], "--help")


def test_help_shows_the_parameters_of_a_shipped_recipe_and_of_the_default_one(graft):
    assert "require_gpus" in graft.out("help", "publish", "atom-source")
    graft.write("graft.yaml", RECIPE)
    assert "greeting" in graft.out("build", "--help")
    assert "greeting" not in graft.out("build", ".", "--help")


def test_a_broken_recipe_does_not_keep_the_help_back(graft):
    graft.write("graft.yaml", "a: [")
    text = graft.out("build", "--help")
    assert "Examples:" in text and "cannot be shown: graft.yaml" in text


def test_graft_yaml_is_the_default_recipe(graft, target):
    graft.write("graft.yaml", RECIPE + f"publish: {{to: {target.name}, tags: [one]}}\n")
    assert graft.out("resolve") == graft.out("resolve", "graft.yaml")
    assert graft.out("build", "--set", "greeting=hi") == graft.out("build", "graft.yaml", "--set", "greeting=hi")
    graft.run("publish")
    assert list(target.tags()) == ["one"]


@pytest.mark.parametrize("command", ["build", "publish", "resolve"])
def test_without_a_recipe_the_hint_is_init(graft, command):
    graft.fails(command, saying=["no graft.yaml", "graft init"])


def test_the_default_recipe_stands_in_for_nothing_else(graft):
    graft.write("graft.yaml", RECIPE)
    graft.fails("publish", "", saying="'' is not a recipe")
    graft.fails("build", ".", saying=["no Dockerfile", "'graft build graft.yaml'"])
    graft.write("Dockerfile", "FROM scratch\nENV A=b\n")
    graft.fails("build", "-f", "Dockerfile", saying="end the command with '.'")
    graft.fails("buildx", "build", saying="an argument is missing", status=1)
    (graft.directory / "docker-link").mkdir()
    graft.program = [graft.directory / "docker-link/docker"]
    graft.program[0].symlink_to(BINARY)
    graft.fails("build", saying="an argument is missing", status=1)
