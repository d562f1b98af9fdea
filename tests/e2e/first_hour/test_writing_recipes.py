"""What helps somebody who writes a recipe: names of steps, meanings of parameters, and all mistakes at once."""

import json
import re

import pytest

from helpers.graft import digest_of

BROKEN = """\
graft: 1
inputs:
  source: {git: {ref: main}}
base: scratch
steps:
  - copy: {form: a, to: /a, exlude: b}
  - symlink: {path: relative, target: b}
  - git: {url: "${{ inputs.source.url }}", to: /a}
  - {remove: /a, if: false, nme: a}
container: {shell: bash}
checks:
  - {name: a, run: "true", timeout: soon}
  - {name: b, run: "true", matrix: [{id: x}], metrics: [{name: m, patern: x}]}
known-bad: [{check: a, reason: r, until: 2030-01-01}]
publish: {tags: ["a b"], require-gpus: gfx942}
"""


def test_all_mistakes_come_in_one_error_and_none_that_only_follows(graft):
    graft.write("r.yaml", BROKEN)
    printed = graft.fails("build", "r.yaml", "--quiet", saying="error: r.yaml has 9 mistakes:\n").stderr
    assert re.findall(r"^  r\.yaml:(\d+): ", printed, re.M) == "3 6 6 7 9 10 12 13 15".split()
    assert "unknown key 'form' in 'copy'\n    hint: did you mean 'from'?\n" in printed
    error = graft.json("build", "r.yaml", status=2)["error"]
    assert error["message"].count("r.yaml:") == 9 and "did you mean 'exclude'?" in error["message"]


def test_github_gets_an_annotation_at_each_mistake(graft):
    graft.write("r.yaml", BROKEN)
    printed = graft.run("build", "r.yaml", status=2, env={"GITHUB_ACTIONS": "true"}).stderr
    assert len(re.findall(r"^::error file=r\.yaml,line=\d+", printed, re.M)) == 9


def test_a_misspelt_section_is_one_mistake(graft):
    graft.write("r.yaml", "graft: 1\nparam: {a: scratch}\nbase: ${{ params.a }}\n")
    graft.fails("build", "r.yaml", saying="error: r.yaml:2: unknown key 'param' in 'the recipe'\nhint: did you mean")


def test_the_list_of_mistakes_has_an_end(graft):
    recipe = graft.recipe("scratch", *[{"weel": "a"}] * 1000)
    assert graft.fails("build", recipe, saying="has at least 50 mistakes").stderr.count("unknown key") == 50


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("from: scratch", "goes under 'base'"),
        ("base: scratch\nenv: {A: b}", "'config: {env: {NAME: VALUE}}'"),
        ("base: scratch\nworkdir: /app", "it goes inside 'config'"),
        ("base: scratch\ntags: [a]", "it goes inside 'publish'"),
        ("base: scratch\nsteps:\n  - wheel: a.whl\n    owner: me", "it goes inside 'wheel'"),
        ('base: scratch\npublish: {tags: ["${{ commit }}"]}', "a commit comes from a git input"),
        ('inputs: {a: {git: {url: .}}}\nbase: scratch\npublish: {tags: "${{ commit }}"}', "'inputs.a.commit'?"),
    ],
)
def test_a_habit_from_elsewhere_gets_a_hint(graft, text, hint):
    graft.write("r.yaml", f"graft: 1\n{text}\n")
    assert hint in graft.fails("build", "r.yaml", saying="error: r.yaml:").stderr.partition("hint: ")[2]


def test_a_base_that_is_only_in_the_store_gets_a_hint(graft, target):
    graft.run("build", graft.recipe("scratch"), "-t", target.name)
    through_input = {"inputs": {"a": {"image": target.name}}}
    for base, keys in [(target.name, {}), ("${{ inputs.a.image }}", through_input)]:
        graft.fails("build", graft.recipe(base, **keys), saying=f"write local:{target.name}")


def test_pipefail_in_dash_gets_a_hint(graft, pip_base):
    text = "set -o pipefail; true"
    graft.fails("build", graft.recipe(pip_base.name, {"run": text}), saying="run: [bash, -ec, TEXT]", status=1)
    graft.run("publish", graft.recipe(pip_base.name, checks=[{"name": "a", "run": text}]), status=3)
    assert "shell: [/bin/bash, -ec]" in graft.results()["checks"][0]["reason"]


def test_a_name_is_shown_and_changes_neither_digest_nor_lock_nor_cache(graft, base):
    steps = [{"symlink": {"path": "/a", "target": "b"}}, {"run": "cat /proc/sys/kernel/random/uuid > /unique"}]
    graft.run("resolve", graft.recipe(base.name, *steps), "-o", "plain.json")
    plain = digest_of(graft.run("build", "recipe.yaml"))
    graft.recipe(base.name, steps[0] | {"name": "Make the link"}, steps[1] | {"name": "Roll the dice"})
    graft.run("resolve", "recipe.yaml", "-o", "named.json")
    assert (graft.directory / "named.json").read_text() == (graft.directory / "plain.json").read_text()
    assert digest_of(graft.run("build", "recipe.yaml", "--lock", "plain.json")) == plain
    assert "Make the link" in graft.last_stderr and "Roll the dice" in graft.last_stderr


def test_a_name_does_not_show_a_secret_parameter(graft):
    token = "hf_" + "a1B2" * 9
    step = {"name": "with ${{ params.token }}", "symlink": {"path": "/a", "target": "b"}}
    recipe = graft.recipe("scratch", step, params={"token": token})
    assert token not in graft.run("build", recipe).stderr + graft.out("build", recipe, "--help")


def test_a_parameters_meaning_is_the_comment_beside_or_above_it(graft):
    graft.write(
        "r.yaml",
        """\
graft: 1
base: scratch
# About the section.
params:
  bare: a#b
  beside: it's    # the first
  # the second,
  # in two lines
  above: 'a '' # b'
  quoted: "a \\" # b"  # the third
  empty:    # the fourth
""",
    )
    shown = """\
  bare="a#b"
  beside="it's"
      the first
  above="a ' # b"
      the second, in two lines
  quoted="a " # b"
      the third
  empty=""
      the fourth
"""
    assert shown in graft.run("build", "r.yaml", "--help").stdout


def test_every_shipped_parameter_has_a_meaning(graft):
    listed = " ".join(graft.out("recipes", "--params").split())
    for recipe in graft.json("recipes"):
        assert {each["name"]: each["default"] for each in recipe["parameters"]} == recipe["params"]
        assert all(each["meaning"] and each["meaning"] in listed for each in recipe["parameters"])
    assert "  stale=false\n      true goes on" in graft.out("recipes", "atom-source", "--params")


def test_neither_a_name_nor_a_comment_shows_a_login_or_a_token(graft):
    graft.write(
        "r.yaml",
        "graft: 1\nbase: scratch\nparams:\n  # hf_token: 0123456789abcdefghij\n"
        "  index: http://bob:hunter2pw@127.0.0.1:1/simple\n"
        "steps:\n  - name: From ${{ params.index }}\n    symlink: {path: /a, target: b}\n",
    )
    assert "step 1 of 1: From http://127.0.0.1:1/simple " in graft.run("build", "r.yaml").stderr
    assert "      hf_token: ***" in graft.out("build", "r.yaml", "--help")


def test_a_lock_keeps_the_timestamp(graft):
    recipe = graft.recipe("scratch", publish={"tags": ["${{ timestamp }}"]})
    lock = graft.json("resolve", recipe)
    assert re.fullmatch(r"\d{8}-\d{6}", lock["publish"]["timestamp"])
    lock["publish"] |= {"timestamp": "20200102-030405", "tags": ["20200102-030405"]}
    graft.write("lock.json", json.dumps(lock))
    assert graft.json("resolve", recipe, "--lock", "lock.json")["publish"]["tags"] == ["20200102-030405"]
