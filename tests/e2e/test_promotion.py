"""Building on one runner, checking on others, and moving the tags afterwards."""

import json
import os

import pytest

from helpers.checks import give_gpu, junit, statuses, writes
from helpers.graft import digest_of
from helpers.host import Sleep
from helpers.registry import OCI, record_tag, sha256
from helpers.server import Reply

STAGE = "graft-results/stage.json"
SCORED = {
    "name": "accuracy",
    "matrix": [{"id": name, "least": "0.5"} for name in ("a", "b", "c")],
    "run": "echo score $(cat /score)",
    "metrics": [{"name": "score", "pattern": r"score (\S+)", "min": "${{ matrix.least }}"}],
}


@pytest.fixture
def stage(graft, base, target):
    def make(score="0.9", checks=(SCORED,), to=target.name, gpus=(), **keys):
        graft.write("score", score)
        recipe = graft.recipe(
            base.name,
            {"copy": {"from": "score", "to": "/score"}},
            checks=checks,
            **keys,
            publish={"to": to, "tags": [f"v{score}"], "floating": ["latest"], "require-gpus": gpus},
        )
        digest = digest_of(graft.run("publish", recipe, "--stage"))
        for name in (recipe, "score"):  # the other runners have the stage alone
            (graft.directory / name).unlink()
        graft.use_empty_store()
        return digest

    return make


def check_each(graft, status=0):
    for job in json.loads(graft.out("matrix", STAGE))["include"]:
        graft.use_empty_store()
        graft.run("check", STAGE, "--cell", job["cell"], "--results", f"results/{job['cell']}", status=status)
    graft.use_empty_store()


def test_a_stage_three_checks_and_a_promotion(graft, stage, target, hub):
    digest = stage()
    assert target.has(digest) and not target.tags()
    check_each(graft)
    assert not target.tags()
    assert digest_of(graft.run("promote", STAGE, *[f"results/{cell}/result.json" for cell in "abc"])) == digest
    assert target.tags() == {"v0.9": digest, "latest": digest}
    assert graft.json("promote", STAGE, "results")["passed"]

    referrer = target.manifest(target.manifest(digest.replace(":", "-"))["manifests"][-1]["digest"])
    assert (
        referrer["subject"]["digest"] == digest and referrer["artifactType"] == "application/vnd.graft.verdict.v1+json"
    )
    verdict = json.loads(target.blob(referrer["layers"][0]))
    assert (
        verdict["passed"]
        and statuses(verdict["checks"]) == dict.fromkeys("abc", "passed")
        and verdict["checks"][0]["metrics"][0]["value"] == 0.9
    )
    assert graft.json("inspect", target.name)["verdict"] == verdict and "passed" in graft.out("inspect", target.name)

    mirror = hub.repository()
    graft.run("copy", target.name, mirror.name)
    assert graft.json("inspect", mirror.name)["verdict"] == verdict


def test_whatever_is_wrong_with_the_results_is_named_and_moves_no_tag(graft, stage, target):
    stage("0.8")
    check_each(graft)
    os.rename(graft.directory / "results", graft.directory / "older")
    digest = stage()
    check_each(graft)
    good = (graft.directory / "results/c/result.json").read_text()

    def edited(change):
        document = json.loads(good)
        change(document["checks"][2])
        return json.dumps(document)

    for text, status, saying in [
        ((graft.directory / "older/c/result.json").read_text(), 2, ["c.json is a result for another digest", digest]),
        ((graft.directory / "results/a/result.json").read_text(), 3, ["'accuracy/c' has no result"]),
        (good[: len(good) // 2], 2, ["c.json"]),
        ("", 2, ["c.json"]),
        (edited(lambda row: row["metrics"][0].update(value=None)), 3, ["accuracy/c", "'score' is missing or null"]),
        (edited(lambda row: row["metrics"][0].update(value=0.4, min=0)), 3, ["below the minimum of 0.5"]),
        (edited(lambda row: row.pop("fingerprint")), 3, ["other settings"]),
        (edited(lambda row: row.update(status="known-bad")), 3, ["'accuracy/c' has no result"]),
    ]:
        graft.write("c.json", text)
        graft.fails("promote", STAGE, "results/a", "results/b", "c.json", status=status, saying=saying)
    graft.fails("promote", STAGE, status=3, saying="has no result")
    assert not target.tags()


def test_a_failure_is_recorded_on_the_image(graft, stage, target):
    digest = stage("0.1")
    check_each(graft, status=3)
    graft.fails("promote", STAGE, "results", status=3, saying=["results/b/result.json", "0.1, below"])
    assert not target.tags() and graft.json("inspect", f"{target.name}@{digest}")["verdict"]["passed"] is False


def test_promotion_keeps_the_rules_for_tags(graft, stage, target):
    digest = stage(checks=[])
    other = target.put_image([], "v0.9")["digest"]
    graft.fails("promote", STAGE, status=1, saying="v0.9")
    assert target.tags() == {"v0.9": other}
    graft.run("promote", STAGE, "--force")
    assert target.tags() == {"v0.9": digest, "latest": digest}


@pytest.mark.parametrize("machine", ["root"], indirect=True)
def test_each_required_architecture_must_pass_or_be_known_bad(graft, machine, stage, target):
    checks = [{"name": "cpu", "run": "true"}, {"name": "gpu", "gpu": True, "run": "true"}]
    stage(
        checks=checks,
        gpus=["gfx942", "gfx950", "gfx90a"],
        **{"known-bad": [{"check": "gpu", "arch": "gfx90a", "reason": "r", "until": "2999-01-01"}]},
    )
    assert [(job["cell"], job.get("require_gpu")) for job in json.loads(graft.out("matrix", STAGE))["include"]][:3] == [
        ("cpu", None),
        ("gpu", "gfx942"),
        ("gpu", "gfx950"),
    ]
    give_gpu(machine, 90402)
    machine.run("check", graft.directory / STAGE, "--results", "results/1")
    graft.fails(
        "promote",
        STAGE,
        machine.directory / "results",
        status=3,
        saying="'gpu' has no result on gfx950, only on gfx942",
    )
    give_gpu(machine, 90500)
    machine.run("check", graft.directory / STAGE, "--results", "results/2", "--cell", "gpu")
    assert not target.tags() and "known-bad" in graft.run("promote", STAGE, machine.directory / "results").stderr
    assert "latest" in target.tags()


def test_here_needs_no_runtime_and_says_that_it_is_the_callers_word(graft, stage, target, tmp_path):
    graft.write("tree/a", "a\n")
    work, sleep = str(tmp_path / "mounted"), Sleep()
    digest = stage(
        checks=[
            {
                "name": "c",
                "mounts": [{"from": "tree", "to": work}],
                "workdir": work,
                "env": {"A": "b"},
                "setup": [f"{sleep} &"],
                "run": 'read -r a < a; echo "$a$A$OURS"; echo \'{"s": 1}\' > out.json',
                "metrics": [{"name": "s", "file": "out.json", "at": "/s"}],
            },
            {"name": "slow", "gate": False, "run": f"/usr/bin/setsid {sleep} & {sleep}", "timeout": "1s"},
        ]
    )
    graft.run("check", STAGE, "--here", env={"PATH": "/nowhere", "OURS": "c"})
    assert graft.log("c") == "abc\n" and not os.path.lexists(work) and sleep.is_gone()
    assert graft.results().items() >= {"digest": digest, "digest_source": "caller"}.items()
    graft.run("promote", STAGE, "graft-results")
    assert graft.json("inspect", target.name)["verdict"]["digest_source"] == "caller"


def test_a_registry_with_the_referrers_api_gets_no_fallback_tag(graft, stage, target, hub, serve):
    proxy = serve(hub)
    referrers = []

    def api(request):
        if "/referrers/" in request.path:
            listed = [entry for subject, entry in referrers if request.path.endswith(subject)]
            return Reply(
                200,
                {"Content-Type": OCI["index"]},
                json.dumps({"schemaVersion": 2, "mediaType": OCI["index"], "manifests": listed}).encode(),
            )
        if (
            request.method == "PUT"
            and "/manifests/" in request.path
            and "subject" in (manifest := json.loads(request.body))
        ):
            referrers.append(
                (
                    manifest["subject"]["digest"],
                    {
                        "digest": sha256(request.body),
                        "size": len(request.body),
                        **{key: manifest[key] for key in ("mediaType", "artifactType", "annotations")},
                    },
                )
            )
        return None

    proxy.rules.append(api)
    stage(to=proxy.name(target))
    check_each(graft)
    graft.run("promote", STAGE, "results")
    assert len({entry["artifactType"] for _, entry in referrers}) == 5
    assert [tag for tag in target.all_tags() if tag.startswith("sha256-")] == [record_tag("latest")]
    assert graft.json("inspect", proxy.name(target))["verdict"]["passed"]


def test_prune_takes_an_images_referrers_with_it(graft, stage, target):
    digests = []
    for score in ("0.8", "0.9"):
        digests.append(stage(score))
        check_each(graft)
        graft.run("promote", STAGE, "results")
    old, new = [digest.replace(":", "-") for digest in digests]
    referrer = target.manifest(old)["manifests"][0]["digest"]
    graft.run("prune", target.name, "--match", "v0.8", "--keep", "0", "--yes")
    assert not target.has(digests[0]) and not target.has(referrer) and not target.has(old)
    assert target.has(new) and graft.json("inspect", target.name)["verdict"]["passed"]


def test_a_pass_counts_only_for_what_was_staged(graft, stage, target):
    cell = {
        "name": "c",
        "mounts": [{"from": "tools", "to": "/t"}],
        "run": writes("/tmp/j.xml", junit(a="failure", b="pass")),
        "junit": "/tmp/j.xml",
    }
    excuse = {"known-bad": [{"check": "c", "case": "a", "reason": "r", "until": "2999-01-01"}]}
    graft.write("tools/t", "1")
    stage(checks=[cell], **excuse)
    graft.write("tools/.git/index", "another checkout's")
    graft.run("check", STAGE, "--results", "results")
    graft.write("tools/t", "2")
    graft.fails("check", STAGE, saying="tools, which is mounted on /t, is not what was staged")
    stage(checks=[cell], **excuse)
    graft.fails("promote", STAGE, "results", status=3, saying="other settings")
    graft.write("tools/t", "1")
    stage(checks=[cell], container={"env": {"MODE": "full"}}, **excuse)
    graft.fails("promote", STAGE, "results", status=3, saying="other settings")
    stage(checks=[cell])
    graft.fails("promote", STAGE, "results", status=3, saying="t.A::a did not pass")
    graft.fails("check", "results/result.json", "--results", "results", saying="not a stage")
    assert not target.tags()
    stage(checks=[cell], **excuse)
    graft.run("promote", STAGE, "results")


@pytest.mark.parametrize("machine", ["single"], indirect=True)
def test_one_architectures_excuse_and_a_gpu_out_of_reach_prove_nothing(graft, machine, stage):
    stage(
        checks=[{"name": "cpu", "run": "false"}, {"name": "gpu", "gpu": True, "run": "true"}],
        gpus=["gfx942", "gfx950"],
        **{"known-bad": [{"check": "cpu", "arch": "gfx950", "reason": "r", "until": "2999-01-01"}]},
    )
    give_gpu(machine, 90500)
    (machine.directory / "dev/kfd").chmod(0o660)
    machine.run("check", machine.write("stage.json", (graft.directory / STAGE).read_text()), "--here", status=3)
    assert statuses(machine.results()["checks"]) == {"cpu": "known-bad", "gpu": "error"}
    graft.fails(
        "promote", STAGE, machine.directory / "graft-results", status=3, saying=["'cpu' has no result", "no permission"]
    )
