"""Reading recipes."""

import itertools

import pytest

from helpers.graft import digest_of

HEAD = "graft: 1\nbase: scratch\n"


@pytest.mark.parametrize(
    "text, saying",
    [
        ("", "no 'graft' key"),
        ("- a\n", "must be a map"),
        (f"{HEAD}config: {{user: caf\u00e9}}\n".encode("cp1252"), "line 3 is not valid UTF-8"),
        (HEAD + "steps:\n\t- remove: /${{ params.a }}\n", "not tabs"),
        ("graft: 2\nnew-key: 1\n", "r.yaml:1: the recipe has format '2'"),
        ("graft: 1\n", "needs the key 'base'"),
        ("graft: 1\nbase: Not/Valid/NAME\n", ["r.yaml:2", "not a valid image name"]),
        ("graft: 1\nbase: {context: x}\n", "needs the key 'dockerfile'"),
        (HEAD + "step:\n  - remove: /a\n", ["r.yaml:3: unknown key 'step'", "did you mean 'steps'?"]),
        (HEAD + "steps:\n  - copy:\n      from: a\n      too: /b\n", ["r.yaml:6", "did you mean 'to'?"]),
        (HEAD + "base: scratch\n", "r.yaml:3: the key 'base' is repeated"),
        (HEAD + "steps:\n  - copy: {from: ${{ params.a }}, to: /b}\n", ["r.yaml:4", "quote text that has a variable"]),
        (HEAD + "steps:\n  - remove: /a\n    wheel: b\n", "exactly one thing"),
        (HEAD + "steps:\n  - run: make\n    usr: a\n", ["r.yaml:5", "did you mean 'user'?"]),
        (HEAD + "steps:\n  - run: []\n", "'run' is empty"),
        (HEAD + "steps:\n  - git: {url: a, to: /b, history: shalow}\n", "did you mean 'shallow'?"),
        (HEAD + "steps:\n  - git: {url: a, to: /b, submodules: maybe}\n", "true or false"),
        (HEAD + "inputs: {a: {pytorch: {}}}\n", "unknown key 'pytorch'"),
        (HEAD + "inputs: {a: {}}\n", "exactly one kind"),
        (HEAD + "inputs: {a.b: {image: x}}\n", "not an input's name"),
        (HEAD + "inputs: {a: {image: 'oci:x'}}\n", "must be in a registry"),
        (HEAD + "inputs: {a: {url: ftp://x}}\n", "not an http or https URL"),
        (HEAD + "inputs: {a: {pytorch-ci: {repo: ../x}}}\n", "OWNER/NAME"),
        (HEAD + "inputs: {a: {pytorch-ci: {workflow: a/../b}}}\n", "not a workflow"),
        (HEAD + "inputs: {a: {pytorch-ci: {require: biuld}}}\n", "did you mean 'build'?"),
        (HEAD + "inputs: {a: {github-run: {repo: a/b, workflow: c}}}\n", "needs the key 'artifact'"),
        (
            HEAD + "inputs: {a: {pytorch-ci: }}\nconfig: {user: '${{ inputs.a.comit }}'}\n",
            "did you mean 'inputs.a.commit'?",
        ),
        (HEAD + "params: {commit: x}\nname: ${{ params.comit }}\n", "did you mean 'params.commit'?"),
        (HEAD + "name: ${{ params.a\n", "never closed"),
        (HEAD + "config: {labels: {d: '${{ date }}'}}\n", "under 'publish' only"),
        (HEAD + "config: {env: [NOVALUE]}\n", "not KEY=VALUE"),
        (
            HEAD + "params: {a: b}\nchecks:\n  - name: c\n    run: echo ${{ params.a }}\n",
            ["r.yaml:6", "shell text", "'env'"],
        ),
        (HEAD + "checks: [{name: c, run: a}, {name: c, run: b}]\n", "two checks are named 'c'"),
        (HEAD + "checks: [{name: c, run: a, timeout: soon}]\n", "not a duration"),
        (HEAD + "checks: [{name: c, run: a, profile: {kep: a}}]\n", "did you mean 'keep'?"),
        (HEAD + "checks: [{name: c, run: a, smoke: {}}]\n", "either 'run' or 'smoke'"),
        (HEAD + "checks: [{name: c, smoke: {floors: {gfx942: {bandwith: 1}}}}]\n", "did you mean 'bandwidth'?"),
        (HEAD + "checks: [{name: c, smoke: {floors: {mi300: {matmul: 1}}}}]\n", "not an architecture"),
        (HEAD + "checks: [{name: c, smoke: {floors: {gfx942: {matmul: nan}}}}]\n", "must be a number"),
        (HEAD + "checks:\n  - name: c\n    run: ! false\n", "must be quoted"),
        (HEAD + "config:\n  cmd: &a ! false\n", "must be quoted"),
        (HEAD + "steps: [{copy: {form: a}, if: false}]\n", "did you mean 'from'?"),
        (HEAD + "container: {options: --uts host}\n", ["r.yaml:3", "'--uts'"]),
        (HEAD + "params: {s: 1g --network=host}\ncontainer:\n  options: --shm-size ${{ params.s }}\n", "not a size"),
        (HEAD + "container: {options: --cap-add=SYS_PTRAC}\n", "did you mean 'SYS_PTRACE'?"),
        (HEAD + "publish: {to: 'localhost:1/a:b'}\n", "without a tag"),
        (HEAD + "publish: {tags: [2.7+rocm]}\n", "not a valid tag"),
        (HEAD + "publish: {tags: [a], floating: [a]}\n", "both fixed and floating"),
        (HEAD + "---\n" + HEAD, "one YAML document"),
        (
            HEAD
            + "a: &a [x, x]\n"
            + "".join(f"{b}: &{b} [{f'*{a}, ' * 9}]\n" for a, b in itertools.pairwise("abcdefghij")),
            "aliases",
        ),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_a_bad_recipe_is_refused_with_its_line(graft, text, saying):
    graft.write("r.yaml", text)
    graft.fails("build", "r.yaml", saying=saying)
    assert not graft.store.exists()


TYPED = (
    HEAD
    + """\
name: app
params: {version: 3.10, extra: "", unused: }
steps:
  - config: {labels: {skipped: x}}
    if: ${{ params.extra }}
config:
  labels: &labels
    a: ${{params.version}}
    b: 0755
    c: null
    d: $${{ literal }}
    e: ${{ params.extra }}
    f:
    g: no
  env: *labels
"""
)


def labels_of(graft, *options):
    graft.run("build", "r.yaml", *options)
    return {k: v for k, v in graft.json("inspect", "local:app")["labels"].items() if not k.startswith("graft.")}


def test_scalars_stay_as_typed_and_values_are_not_looked_into(graft):
    graft.write("r.yaml", TYPED)
    typed = {"a": "3.10", "b": "0755", "c": "null", "d": "${{ literal }}", "e": "", "f": "", "g": "no"}
    assert labels_of(graft) == typed
    assert labels_of(graft, "--set", "extra=false") == {**typed, "e": "false"}
    assert labels_of(graft, "--set", "extra=a=${{ b }}, c") == {**typed, "e": "a=${{ b }}, c", "skipped": "x"}
    graft.fails("build", "r.yaml", "--set", "verson=1", saying="did you mean 'version'?")
    graft.fails("build", "r.yaml", "--set", "version", saying="NAME=VALUE")


@pytest.mark.parametrize(
    "saved",
    [
        TYPED.encode("utf-8-sig"),
        TYPED.replace("\n", "\r\n").encode(),
        TYPED.replace("\n", "  \n\n").encode(),
        TYPED.encode("utf-16"),
        f"---\n{TYPED}---\n".encode(),
    ],
    ids=["bom", "crlf", "spaces", "utf-16", "markers"],
)
def test_a_recipe_means_the_same_however_it_was_saved(graft, saved):
    graft.write("r.yaml", TYPED)
    graft.write("saved.YML", saved)
    assert digest_of(graft.run("build", "saved.YML")) == digest_of(graft.run("build", "r.yaml"))


def test_paths_start_at_the_recipe_and_its_file_names_the_image(graft):
    graft.write("sub/f", "text")
    graft.write("sub/My Image.yaml", HEAD + "steps: [{copy: {from: f, to: /f}}]\npublish: {to: 'oci:out'}\n")
    assert graft.run("build", "sub/My Image.yaml").stdout.startswith("my-image@sha256:")
    graft.run("publish", "sub/My Image.yaml")
    assert (graft.directory / "sub/out/index.json").exists()
