"""The schema, held against a public validator and against the program's own parser."""

import copy
import json
import subprocess

import jsonschema
import pytest
import yaml

from helpers.graft import BINARY, REPOSITORY
from helpers.manual import all_recipes

# Has a map of every kind, and a variable wherever a number, a switch or a choice goes.
EVERYTHING = """
graft: 1
params: {flag: true, number: 1, history: full, url: "http://127.0.0.1:1/a"}
inputs:
  a: {git: {url: "${{ params.url }}"}}
  b: {url: {url: "${{ params.url }}"}}
  c: {image: {name: "local:c"}}
  d: {github-run: {repo: a/b, workflow: w, artifact: x}}
  e: {wheel-manifest: {url: "${{ params.url }}", python: 3.12, fallback: {repo: a/b, workflow: w, artifact: x}}}
  f: {pytorch-ci: {branch: main}}
base: {dockerfile: Dockerfile, deps: "${{ params.flag }}"}
steps:
  - {name: first, wheel: {from: a.whl, compile: "${{ params.flag }}"}}
  - pip: {packages: [a]}
  - uninstall: {projects: a}
  - git: {url: ., to: /a, history: "${{ params.history }}"}
  - copy: {from: a, to: /a}
  - unpack: {from: a, to: /a}
  - symlink: {path: /a, target: b}
  - {run: [echo, {split: a b}], name: last}
config: {user: a}
container: {mounts: [{from: a, to: /a}]}
checks:
  - name: one
    run: "true"
    gpus: ${{ params.number }}
    matrix:
      from: rows.json
      override: [{set: {a: b}}]
      scenarios: [{isl: "${{ params.number }}", osl: 1, concurrency: [1]}]
    setup: [{run: "true"}]
    metrics: [{name: m, pattern: x, min: "${{ params.number }}"}]
    profile: {keep: a}
  - {name: two, smoke: {floors: {gfx942: {bandwidth: "${{ params.number }}"}}}}
  - {name: three, audit: {archs: gfx942}}
known-bad: [{check: two, reason: r, until: "2030-01-01"}]
publish: {tags: [{tag: a, if: "${{ params.flag }}"}]}
"""
ANY_NAMES = {"params", "inputs", "floors", "set"}


@pytest.fixture(scope="module")
def schema():
    return json.loads(subprocess.check_output([BINARY, "schema"]))


def complaints(schema, recipe):
    return [error.message for error in jsonschema.Draft7Validator(schema).iter_errors(recipe)]


def maps_with_keys(node, key=None):
    if isinstance(node, dict):
        if key not in ANY_NAMES:
            yield node
        for name, child in node.items():
            yield from maps_with_keys(child, name)
    elif isinstance(node, list):
        for child in node:
            yield from maps_with_keys(child, key)


def test_the_schema_is_one_and_describes_every_key(schema):
    assert jsonschema.validators.validator_for(schema) is jsonschema.Draft7Validator
    jsonschema.Draft7Validator.check_schema(schema)
    for definition in [schema, *schema["definitions"].values()]:
        assert all(key["description"].endswith(".") for key in definition["properties"].values())


@pytest.mark.parametrize("loader", [yaml.BaseLoader, yaml.SafeLoader], ids=["as text", "typed"])
def test_the_shipped_recipes_and_those_of_the_manual_are_accepted(schema, loader):
    # JSON has no dates, and the YAML of editors has none either.
    recipes = json.loads(json.dumps([*all_recipes(loader), yaml.load(EVERYTHING, loader)], default=str))
    assert len(recipes) > 20
    assert [(recipe, found) for recipe in recipes if (found := complaints(schema, recipe))] == []


def test_a_misspelt_key_is_refused_at_every_level(schema, graft):
    for extra in [{}, {"known-bad": {"from": "bad.yaml"}}]:
        whole = yaml.safe_load(EVERYTHING) | extra
        for number in range(len(list(maps_with_keys(whole)))):
            recipe = copy.deepcopy(whole)
            list(maps_with_keys(recipe))[number]["misspelt"] = "x"
            assert any("'misspelt' was unexpected" in each for each in complaints(schema, recipe)), recipe
            graft.write("r.yaml", json.dumps(recipe, indent=1))
            graft.fails("resolve", "r.yaml", saying="unknown key 'misspelt'")
            assert "mistakes" not in graft.last_stderr


@pytest.mark.parametrize(
    "part",
    [
        "steps: [{git: {url: a, to: /a, submodules: maybe}}]",
        "steps: [{git: {url: a, to: /a, history: deep}}]",
        "steps: [{copy: {from: a}}]",
        "checks: [{name: a, run: a, gpus: many}]",
        "params: [a]",
    ],
)
def test_a_wrong_value_is_refused_by_both(schema, graft, part):
    text = f"graft: 1\nbase: scratch\n{part}\n"
    assert complaints(schema, yaml.safe_load(text))
    graft.fails("resolve", graft.write("r.yaml", text), saying="r.yaml:3")


def test_the_reference_is_made_from_the_schema(schema):
    made = subprocess.check_output([REPOSITORY / "scripts/make-key-reference"], input=json.dumps(schema), text=True)
    assert made == (REPOSITORY / "docs/reference/recipe-keys.md").read_text(), (
        "run: graft schema | scripts/make-key-reference >docs/reference/recipe-keys.md"
    )
    assert made.count("\n## ") == len(schema["definitions"]) + 1
