"""Building, checking and debugging again and again on one machine."""

import re
import shlex

import pytest

from helpers.git import commit
from helpers.graft import digest_of
from helpers.machine import RENDER

CHECKOUT = {"git": {"url": "repo", "to": "/app", "uncommitted": True}}


def repro_line(result):
    return shlex.split(re.search(r"run: graft (repro .*)", result.stderr)[1])


def test_build_check_runs_the_checks_on_the_local_image(graft, base, target):
    graft.write("value", "good")
    checks = [{"name": "value", "run": "grep good /value"}, {"name": "other", "run": "true"}]
    publish = {"to": target.name, "floating": ["nightly"]}
    recipe = graft.recipe(base.name, {"copy": {"from": "value", "to": "/value"}}, checks=checks, publish=publish)
    passed = graft.run("build", recipe, "--check")
    assert graft.results()["digest"] == digest_of(passed)
    assert [check["status"] for check in graft.results()["checks"]] == ["passed", "passed"]

    graft.write("value", "bad")
    graft.fails("build", recipe, "--check", status=3, saying=["the check 'value' did not pass", "logs/value.log"])
    assert graft.out("run", "--rm", "--network=none", "app", "cat", "/value") == "bad"
    graft.run("build", recipe, "--check", "--only", "other")
    assert not target.tags()

    (graft.directory / "value").unlink()
    graft.run("build", recipe, "--check", status=2)
    assert not (graft.directory / "graft-results/result.json").exists()
    graft.fails("build", recipe, "--check", "--push", "-t", target.name, saying="'graft publish'")
    graft.fails("build", recipe, "--only", "other", saying="--check")
    graft.fails("build", graft.recipe(base.name), "--check", saying="has no checks")
    graft.write("Dockerfile", "FROM scratch")
    graft.fails("build", ".", "--check", saying="a Dockerfile has none")


@pytest.mark.parametrize("command", ["build", "publish"])
def test_a_failed_command_leaves_a_shell_in_its_state(machine, base, command):
    failing = {"run": "echo half > partial; rm /tmp/gone; exit 7", "workdir": "/tmp", "env": {"STAGE": "two"}}
    recipe = machine.recipe(base.name, {"run": "echo one > /tmp/first; touch /tmp/gone"}, failing)
    line = repro_line(machine.fails(command, recipe, status=1, saying="status 7"))
    assert machine.out(*line, "--network=none", "--", "sh", "-c", "cat first partial; ls; echo $STAGE").split() == [
        "one",
        "half",
        "first",
        "partial",
        "two",
    ]
    assert [image["tag"] for image in machine.json("images")] == [""]
    machine.fails(command, recipe, status=1, saying="status 7")  # the failure is not cached as a result


def test_a_dockerfiles_failed_stage_leaves_its_state_too(graft, base):
    graft.write(
        "Dockerfile",
        f"FROM {base.name} AS a\nUSER jenkins\nRUN touch /tmp/a && exit 1\nFROM scratch\nCOPY --from=a /tmp/a /\n",
    )
    line = repro_line(graft.fails("build", ".", status=1, saying="where Dockerfile:3 failed"))
    assert graft.out(*line, "--network=none", "--", "sh", "-c", "ls /tmp; id -un").split() == ["a", "jenkins"]


def test_the_state_of_a_failure_holds_no_secret(graft, base):
    token = "hf_" + "a1" * 16
    step = {"run": "echo $HF_TOKEN > /tmp/netrc; exit 1", "secrets": ["HF_TOKEN"], "env": {"API_KEY": token + "b"}}
    failed = graft.fails(
        "build", graft.recipe(base.name, step), status=1, env={"HF_TOKEN": token}, saying="graft repro"
    )
    assert "keeping only the files from before" in failed.stderr
    assert graft.out(*repro_line(failed), "--network=none", "--", "sh", "-c", "ls /tmp; echo $API_KEY") == ""


def test_a_run_step_may_have_the_gpus(machine, base):
    recipe = machine.recipe(
        base.name, {"run": "head -c3 /dev/kfd > /tmp/kernel; ls /dev/dri >> /tmp/kernel", "gpu": True}
    )
    machine.fails("build", recipe, saying=["recipe.yaml:", "no GPU was found"])
    machine.add_gpus(2)
    machine.groups = [RENDER]
    machine.update()
    machine.run("build", recipe, "-o", "type=local,dest=out")
    assert (machine.directory / "out/tmp/kernel").read_text() == "\0\0\0renderD128\nrenderD129\n"
    assert not (machine.directory / "out/dev/kfd").exists()
    machine.run("build", machine.recipe(base.name, {"run": "test ! -e /dev/kfd"}))


@pytest.mark.parametrize("machine", ["root"], indirect=True)
def test_what_was_compiled_for_one_gpu_is_not_reused_for_another(machine, base):
    machine.add_gpus()
    machine.setup.append(f"mount --bind {machine.directory}/class /sys/class")
    machine.update()
    recipe = machine.recipe(base.name, {"run": "touch /tmp/kernel", "gpu": True})
    for version, runs in [(90402, True), (90402, False), (90500, True)]:
        machine.write(
            "class/kfd/kfd/topology/nodes/1/properties",
            f"simd_count 4\ndrm_render_minor 128\ngfx_target_version {version}\n",
        )
        assert (": run touch /tmp/kernel\n" in machine.run("build", recipe).stderr) == runs


def test_the_images_of_old_edits_and_failures_do_not_pile_up(graft, base):
    commit(graft.directory / "repo", {"a": "committed"})
    recipe = graft.recipe(base.name, CHECKOUT, {"run": "! grep broken /app/a"})
    clean = digest_of(graft.run("build", recipe))
    digests, counts = [], []
    for i in range(6):
        graft.write("repo/a", f"edit {i}")
        digests.append(digest_of(graft.run("build", recipe, *(["-t", "app", "-t", "app:kept"] if i == 0 else []))))
        if i == 1:
            graft.run("run", "--name", "mine", "--network=none", "app", "touch", "/tmp/work")
        counts.append([len(list(graft.store.glob(pattern))) for pattern in ("blobs/*/*", "trees/*/*")])
    assert {image["digest"] for image in graft.json("images")} == {clean, digests[0], *digests[-2:]}
    assert counts[-1] == counts[-2]
    graft.run("cp", "mine:/app/a", "a")
    assert (graft.directory / "a").read_text() == "edit 1"

    for i in range(3):
        graft.write("repo/a", f"broken {i}")
        line = repro_line(graft.run("build", recipe, status=1))
    assert len(graft.json("images")) == 4
    assert graft.out(*line, "--network=none", "--", "cat", "/app/a") == "broken 2"


def test_repro_clears_the_containers_of_old_edits_unless_their_files_changed(graft, base):
    commit(graft.directory / "repo", {"a": "committed"})
    recipe = graft.recipe(base.name, CHECKOUT)
    scripts = [
        "true",
        "mkdir /app/__pycache__; touch /app/__pycache__/a.pyc /.bash_history",
        "echo mine > /app/a",
        "rm /app/a",
        "mkdir /app/new",
        "true",
        "true",
    ]
    names = []
    for i, script in enumerate(scripts):
        graft.write("repo/a", f"edit {i}")
        said = graft.run(
            "repro", recipe, "--network=none", *(["--name", "named"] if i == 5 else []), "--", "sh", "-c", script
        ).stderr
        names.append(re.search(r"starting (\S+) from", said)[1])
    assert sorted(container["name"] for container in graft.json("ps", "-a")) == sorted(names[2:])
    assert "containers of earlier edits stay" in said
