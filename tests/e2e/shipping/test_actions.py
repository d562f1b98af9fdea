"""graft in a step of GitHub Actions, its action, and the workflows in examples/github."""

import hashlib
import json
import subprocess

import pytest

from helpers import downloads
from helpers.actions import Actions, commands_in, outputs_in
from helpers.atom import ATOM_TEST, settings
from helpers.checks import give_gpu
from helpers.git import commit
from helpers.graft import REPOSITORY
from helpers.registry import basic
from helpers.server import Reply
from helpers.systems import System, package
from shipping.test_attestations import SLSA, documents

EXAMPLES = REPOSITORY / "examples/github"
SECRETS = {"DOCKER_TOKEN": "a $token", "HF_TOKEN": "hf_token"}


@pytest.fixture
def step(graft):
    graft.env |= {
        "GITHUB_ACTIONS": "true",
        "GITHUB_OUTPUT": str(graft.write("output", "")),
        "GITHUB_STEP_SUMMARY": str(graft.write("summary", "")),
    }
    return graft


def test_a_step_gets_groups_outputs_and_a_summary(step, base, target):
    noisy = {
        "name": "noisy",
        "run": "echo '::error::forged'; echo 'a ##[endgroup]'; printf 'speed 12.5'",
        "metrics": {"name": "speed", "pattern": r"speed (\S+)", "unit": "tok/s"},
    }
    result = step.run(
        "publish",
        step.recipe(
            base.name,
            {"remove": "/etc/base"},
            checks=[noisy, {"name": "##[error]100%", "run": "true", "secrets": "UNSET"}],
            publish={"to": target.name, "tags": ["one"], "floating": ["two"]},
        ),
    )
    commands = commands_in(result.stderr)
    assert [(name, text) for name, _, text in commands if name != "warning"] == [
        pair
        for title in ("Build", "Check noisy", "Check ##[error]100%25")
        for pair in [("group", title), ("endgroup", "")]
    ]
    assert ["UNSET" in text for name, _, text in commands if name == "warning"] == [True]
    assert outputs_in((step.directory / "output").read_text()) == {
        "image": result.stdout.strip(),
        "digest": target.tags()["one"],
        "tags": "one two",
    }
    summary = (step.directory / "summary").read_text()
    assert summary.startswith("# Published\n") and "| noisy | passed |  | speed 12.5" in summary and "tok/s" in summary


def test_failed_checks_are_annotated_and_set_no_output(step, base):
    result = step.run("publish", step.recipe(base.name, checks=[{"name": "c", "run": "printf half; exit 7"}]), status=3)
    *_, closed, (name, _, text) = commands_in(result.stderr)
    assert (closed[0], name) == (
        "endgroup",
        "error",
    ) and "no tag was moved%0Ahint: see graft-results/logs/c.log" in text
    assert (step.directory / "output").read_text() == "" and "| c | failed |" in (
        step.directory / "summary"
    ).read_text()


def test_a_mistake_in_a_recipe_is_annotated_on_its_line(step):
    step.write("ci/a,b.yaml", "graft: 1\nbase: scratch\nstesp: []\n")
    result = step.run(
        "build", "a,b.yaml", status=2, cwd=step.directory / "ci", env={"GITHUB_WORKSPACE": str(step.directory)}
    )
    ((name, properties, text),) = commands_in(result.stderr)
    assert (name, properties) == ("error", "file=ci/a%2Cb.yaml,line=3") and "did you mean 'steps'" in text
    assert "stesp" in (step.directory / "summary").read_text()


def test_actionlint_passes():
    workflows = [*EXAMPLES.glob("*.yml"), *REPOSITORY.glob(".github/workflows/*.yml")]
    assert len(workflows) == 3
    subprocess.run([downloads.ACTIONLINT.directory() / "bin/actionlint", *workflows], cwd=REPOSITORY, check=True)


def one_step(**inputs):
    outputs = {name: f"${{{{ steps.s.outputs.{name} }}}}" for name in ("image", "digest", "tags", "result")}
    return json.dumps(
        {
            "jobs": {
                "j": {
                    "runs-on": "any",
                    "outputs": outputs,
                    "steps": [{"uses": "example/graft@main", "id": "s", "with": inputs}],
                }
            }
        }
    )


def test_the_action_keeps_arguments_as_text_and_verifies_its_package(graft, base, target):
    recipe = graft.directory / graft.recipe(
        base.name, params={"note": ""}, config={"labels": {"note": "${{ params.note }}"}}
    )
    actions, text = Actions(graft.directory, {}), "a  'b' $(touch x) * ; `c`"
    inputs = {
        "package": str(package("*.tar.gz")),
        "run": f"build {recipe}\n --push -t {target.name}:a",
        "arguments": f"--set=note={text}\r\n\r\n-t{target.name}:b",
    }
    job = actions.run(
        one_step(**inputs, **{"package-sha256": hashlib.sha256(package("*.tar.gz").read_bytes()).hexdigest()})
    )["j"]
    image = f"{target.name}@{target.tags()['a']}"
    assert job.outputs == {"image": image, "digest": target.tags()["b"], "tags": "a b", "result": image}
    assert target.config("a")["config"]["Labels"]["note"] == text

    job = actions.run(one_step(**inputs, **{"package-sha256": "0" * 64}))["j"]
    assert job.result == "failure" and "the package's SHA-256 is" in job.runs[0].log


def test_the_action_installs_a_deb(tmp_path):
    system = System(downloads.BOOKWORM.tar(), tmp_path / "system")
    system.share(REPOSITORY)
    (system.root / "etc/apt/sources.list").write_text("")
    assert (
        system.run(
            f"{REPOSITORY}/packaging/action/install >&2; command -v graft",
            INPUT_PACKAGE=str(package("*.deb")),
            RUNNER_TEMP="/tmp",
        )
        == "/usr/bin/graft\n"
    )


@pytest.fixture
def variables(hub, target, serve, s3):
    """For a repository that anybody may read, and one login may write."""
    proxy, login = serve(hub), "Basic " + basic("robot", SECRETS["DOCKER_TOKEN"])
    proxy.rules.append(
        lambda request: (request.method not in ("GET", "HEAD") or request.path == "/v2/")
        and request.headers.get("Authorization") != login
        and Reply(401, {"WWW-Authenticate": 'Basic realm="test"'})
    )
    return {
        "IMAGE": proxy.name(target),
        "REGISTRY": proxy.host,
        "DOCKER_USERNAME": "robot",
        "GRAFT_PACKAGE": s3.put("graft.tar.gz", package("*.tar.gz").read_bytes()),
    }


def results_of(jobs):
    return {name: job.result for name, job in jobs.items()}


def test_the_nightly_workflow(pytorch, graft, nightly, github, target, variables):
    for day in range(1, 31):
        target.put_image([], f"nightly-202406{day:02}-old", config={"User": str(day)})
    arguments = [each for each in nightly.arguments[1:] if not each.startswith("--set=to=")] + ["--set=require_gpus="]
    actions = Actions(
        graft.directory,
        {
            "vars": {**variables, "GRAFT_ARGUMENTS": "\n".join(arguments)},
            "secrets": SECRETS,
            "github": {"token": github.TOKEN},
        },
        {"GITHUB_API_URL": github.url},
    )
    nightly.build()
    jobs = actions.run((EXAMPLES / "nightly.yml").read_text())
    assert results_of(jobs) == dict.fromkeys(["stage", "check", "report", "promote", "prune"], "success") | {
        "triage": "skipped"
    }
    digest = target.tags()["nightly"]
    assert jobs["promote"].outputs == {"image": f"{variables['IMAGE']}@{digest}"}
    assert len(target.tags()) == 31 and "nightly-20240601-old" not in target.tags()
    assert documents(target, digest)[SLSA]["predicate"]["runDetails"]["metadata"]["invocationId"].endswith(
        "/team/images/actions/runs/1/attempts/1"
    )
    assert (
        jobs["report"].runs[0].summary.read_text().startswith("# Passed")
        and (actions.artifacts / "report/report.html").exists()
    )
    assert not list(graft.directory.glob("run1/**/config.json"))

    nightly.build(hip=None)
    jobs = actions.run((EXAMPLES / "nightly.yml").read_text())
    assert results_of(jobs) == {
        "stage": "success",
        "check": "failure",
        "promote": "failure",
        "report": "failure",
        "triage": "failure",
        "prune": "skipped",
    }
    assert pytorch.head[:7] in (actions.artifacts / "triage-gfx942/triage.md").read_text().split("## Findings")[1]
    assert target.tags()["nightly"] == digest and list(actions.cache) == ["graft-history-1-1", "graft-history-2-1"]


@pytest.mark.parametrize("machine", ["root"], indirect=True)
def test_the_aiter_workflow_builds_once_and_reruns_what_failed(machine, upstreams, github, variables):
    scores = {"DeepSeek-R1-0528": 0.95, "gpt-oss-120b": 0.5, "Kimi-K2.7-Code-MXFP4": 0.95}
    models = [
        {
            "model_name": name,
            "model_path": name,
            "runner": "linux-atom-mi35x-1",
            "test_level": "pr",
            "env_vars": "",
            "accuracy_threshold": 0.9,
        }
        for name in scores
    ]
    commit(
        upstreams.atom,
        {
            ".github/benchmark/models_accuracy.json": json.dumps(models),
            ".github/scripts/atom_test.sh": ATOM_TEST,
            "scripts/a": "",
            ".github/scripts/download_model_with_lock.sh": "",
        },
    )
    for name, score in scores.items():
        machine.write(
            f"models/{name}/score", json.dumps({"results": {"gsm8k": {"exact_match,flexible-extract": score}}})
        )
    give_gpu(machine, 90500)
    arguments = settings(
        gpu="true", base=upstreams.base, atom=f"{upstreams.host}/ATOM.git", model_cache=machine.directory / "models"
    )
    actions = Actions(
        machine.directory,
        {
            "vars": {**variables, "GRAFT_ARGUMENTS": "\n".join(arguments)},
            "secrets": SECRETS,
            "github": {
                "server_url": f"http://{github.web.host}",
                "repository": "ROCm/aiter",
                "sha": upstreams.aiter_commit,
            },
        },
        wrapper=machine.program[:-1],
    )
    jobs = actions.run((EXAMPLES / "aiter-test.yml").read_text())
    assert results_of(jobs) == {"build": "success", "test": "failure", "report": "failure", "rerun": "failure"}
    assert [
        json.loads((run.workspace / "graft-results/result.json").read_text())["image"] for run in jobs["test"].runs
    ] == [jobs["build"].outputs["image"]] * 3
    (rerun,) = jobs["rerun"].runs
    assert "| confirmed | accuracy" in rerun.summary.read_text() and "gpt-oss-120b" in rerun.summary.read_text()
    assert len(list(actions.artifacts.glob("rerun-1/*/suspect-*/result.json"))) == 2
