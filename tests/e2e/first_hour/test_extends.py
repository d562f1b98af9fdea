"""A recipe that adds to another."""

import json

import pytest

from helpers.git import commit
from helpers.graft import digest_of

PARENT = """\
graft: 1
name: app
params:
  base: scratch    # the image to start from
  word: parent     # what the first check prints
base: ${{ params.base }}
steps:
  - copy: {from: data, to: /one}
config:
  env: {KEPT: parent, CHANGED: parent}
  labels: {kept: parent}
  workdir: /etc
container:
  env: {WORD: "${{ params.word }}"}
checks:
  - {name: first, run: 'echo $WORD $MORE $KEPT $CHANGED $PWD $(cat /one /two)'}
publish:
  floating: [nightly]
"""


def extending(graft, parent, rest="", name="child.yaml"):
    graft.write(name, f"graft: 1\nextends: {parent}\n{rest}")
    return name


def test_steps_and_checks_are_appended_and_maps_merge_by_key(graft, base, target):
    graft.write("shared/parent.yaml", PARENT)
    graft.write("shared/data", "shared")
    graft.write("data", "own")
    child = f"""\
params: {{base: {base.name}, word: child}}
steps:
  - copy: {{from: data, to: /two}}
config:
  env: {{CHANGED: child}}
  labels: {{added: child}}
container:
  env: [MORE=more]
checks:
  - {{name: second, run: "true"}}
publish:
  to: {target.name}
"""
    graft.run("publish", extending(graft, "shared/parent.yaml", child))
    assert [check["name"] for check in graft.results()["checks"]] == ["first", "second"]
    assert "child more parent child /etc sharedown" in graft.log("first")
    assert list(target.tags()) == ["nightly"]
    assert target.config("nightly")["config"]["Labels"].items() >= {"kept": "parent", "added": "child"}.items()


def test_the_image_is_that_of_the_same_recipe_in_one_file(graft):
    graft.write("parent.yaml", PARENT)
    graft.write("data", "x")
    graft.write("whole.yaml", PARENT.replace("workdir: /etc", "workdir: /opt"))
    child = extending(graft, "parent.yaml", "config: {workdir: /opt}\n")
    assert digest_of(graft.run("build", child)) == digest_of(graft.run("build", "whole.yaml"))


def test_steps_start_from_the_parents_finished_image(graft, base):
    graft.write("parent.yaml", PARENT)
    graft.write("data", "x")
    steps = "steps:\n  - run: echo $KEPT $PWD > /seen\n  - config: {env: {CHANGED: child}}\n"
    graft.run("build", extending(graft, "parent.yaml", steps), "--set", f"base={base.name}")
    assert graft.out("run", "--rm", "app", "sh", "-c", "echo $(cat /seen) $CHANGED") == "parent /etc child"


def test_a_misspelt_override_is_refused(graft):
    graft.write("parent.yaml", PARENT)
    child = extending(graft, "parent.yaml", "params: {wrod: child}\n")
    graft.fails("build", child, saying=["child.yaml:3: the extended recipe has no parameter 'wrod'", "'word'?"])


def test_a_relative_path_for_the_options_of_another_directory_is_refused(graft):
    options = 'params: {file: ""}\ncontainer: {options: "--env-file ${{ params.file }}"}\n'
    graft.write("shared/parent.yaml", "graft: 1\nbase: scratch\n" + options)
    child = extending(graft, "shared/parent.yaml")
    graft.fails("resolve", child, "--set", "file=v.env", saying="--env-file gets 'v.env' from a variable")
    graft.run("resolve", child, "--set", f"file={graft.write('v.env', 'A=1')}")


def test_a_check_is_added_to_a_shipped_recipe(graft):
    rest = "params: {gpu: false}\nchecks:\n  - {name: mine, run: 'true'}\n"
    upstream = graft.directory / "upstream"
    commit(upstream, {"README": ""})
    child = extending(graft, "atom-source", rest)
    graft.run("build", graft.recipe("scratch"))
    matrix = graft.out("matrix", child, "--set", "source=upstream", "--set", "base=local:app")
    assert [cell["check"] for cell in json.loads(matrix)["include"]][-1] == "mine"
    assert "sources" in matrix and "accuracy" not in matrix
    assert "gpu=false\n      false leaves out the checks that need a GPU" in graft.out("build", child, "--help")


def test_every_path_starts_at_the_file_that_it_is_written_in(graft, base):
    commit(graft.directory / "a/b/repository", {"file": "git "})
    graft.write("a/b/Dockerfile", f"FROM {base.name}\nCOPY copied /copied\n")
    for name in ("copied", "mounted", "host", "volume"):
        graft.write(f"a/b/{name}", name + " ")
    graft.write("a/b/rows.yaml", "- {id: row}")
    graft.write("a/b/bad.yaml", "[]")
    graft.write(
        "a/b/top.yaml",
        """\
graft: 1
inputs: {source: {git: {url: repository}}}
base: {dockerfile: Dockerfile}
steps:
  - git: {url: "${{ inputs.source.url }}", to: /input}
  - git: {url: repository, to: /git}
container: {options: "-v ./volume:/volume"}
checks:
  - name: files
    matrix: {from: rows.yaml}
    mounts: [{from: mounted, to: /mounted}, {host: [{split: absent host}], to: /host}]
    run: test "$(cat /copied /input/file /git/file /mounted /host /volume)" = "copied git git mounted host volume "
known-bad: {from: bad.yaml}
""",
    )
    extending(graft, "b/top.yaml", name="a/middle.yaml")
    graft.run("publish", extending(graft, "../a/middle.yaml", name="c/child.yaml"))
    assert [check["status"] for check in graft.results()["checks"]] == ["passed"]


def test_a_relative_default_from_another_directory_is_refused(graft):
    graft.write(
        "shared/parent.yaml",
        'graft: 1\nparams: {file: data}\nbase: scratch\nsteps:\n  - copy: {from: "${{ params.file }}", to: /a}\n',
    )
    graft.write("data", "x")
    child = extending(graft, "shared/parent.yaml")
    graft.fails("build", child, saying=["shared/parent.yaml:5: 'params.file' gives the relative path 'data'"])
    graft.run("build", child, "--set", "file=data")
    graft.run("build", extending(graft, "shared/parent.yaml", "params: {file: data}\n"))


def test_mistakes_name_the_file_that_has_them(graft):
    graft.write("shared/parent.yaml", PARENT.replace("to: /one", "to: /one, onwer: a"))
    child = extending(graft, "shared/parent.yaml", "checks:\n  - {name: first, run: 'true'}\npublish: {tgs: a}\n")
    graft.fails(
        "build",
        child,
        saying=[
            "child.yaml has 3 mistakes",
            "  child.yaml:4: two checks are named 'first'",
            "  child.yaml:5: unknown key 'tgs'",
            "  shared/parent.yaml:8: unknown key 'onwer'",
        ],
    )
    graft.write("shared/parent.yaml", PARENT)
    graft.fails("build", extending(graft, "shared/parent.yaml"), saying="shared/parent.yaml:8: ")


@pytest.mark.parametrize(
    ("parent", "saying"),
    [
        ("child.yaml", "child.yaml:2: the recipes extend each other in a cycle: child.yaml -> child.yaml"),
        ("a/loop.yaml", "a/loop.yaml:2: the recipes extend each other in a cycle: child.yaml -> a/loop.yaml -> child"),
        ("absent.yaml", "child.yaml:2: the recipe absent.yaml does not exist"),
        ("atom-sorce", "did you mean 'atom-source'?"),
        ("${{ params.a }}", "'extends' cannot have a variable"),
        ("[a.yaml, b.yaml]", "'extends' must be text"),
        ("other.yaml", "other.yaml:1: it has no 'graft' key"),
        ("atom-source\nparams: {gpu: a, gpu: b}", "child.yaml:3: the key 'gpu' is repeated"),
    ],
)
def test_a_bad_parent_is_refused(graft, parent, saying):
    extending(graft, "../child.yaml", name="a/loop.yaml")
    graft.write("other.yaml", "a: b\n")
    graft.fails("build", extending(graft, parent), saying=saying)


def test_a_lock_notices_a_changed_parent(graft):
    graft.write("parent.yaml", PARENT)
    graft.write("data", "x")
    child = extending(graft, "parent.yaml")
    graft.run("resolve", child, "-o", "lock.json")
    graft.run("build", child, "--lock", "lock.json")
    graft.write("parent.yaml", PARENT.replace("to: /one", "to: /moved"))
    graft.fails("build", child, "--lock", "lock.json", saying="the lock does not fit this recipe")
