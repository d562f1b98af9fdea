"""Hosted services, as their own documentation and source describe them."""

import contextlib
import json
import re

import pytest

from helpers.archives import file, tar, wheel
from helpers.git import commit
from helpers.graft import digest_of
from helpers.hosted import Ecr, Ghcr, Quay, refusal
from helpers.registry import basic
from helpers.server import Once, Reply
from helpers.site import INTERPRETER, PATH, SITE


@pytest.fixture
def hosted(graft, hub):
    with contextlib.ExitStack() as stack:

        def start(profile, **options):
            proxy = stack.enter_context(contextlib.closing(profile(hub, **options)))
            graft.write("docker/config.json", json.dumps({"auths": {proxy.host: {"auth": basic(*proxy.login)}}}))
            return proxy

        yield start


def recipe_for(graft, base, to, checks=(), **publish):
    graft.write("content", to)
    return graft.recipe(
        base.name, {"copy": {"from": "content", "to": "/c"}}, checks=checks, publish={"to": to, **publish}
    )


def test_a_staged_image_has_a_tag_that_keeps_it(graft, base, target):
    digest = digest_of(graft.run("publish", recipe_for(graft, base, target.name, floating=["latest"]), "--stage"))
    assert target.all_tags()[f"graft-stage-{digest[7:]}"] == digest and not target.tags()


@pytest.mark.parametrize("tags", [{"tags": ["v1"]}, {"floating": ["v1"]}], ids=["fixed", "floating"])
def test_blobs_that_were_collected_during_the_checks_are_sent_again(graft, base, hub, target, serve, tags):
    def collect(request):
        for layer in json.loads(request.body)["layers"]:
            assert target.request("DELETE", f"blobs/{layer['digest']}")[0] == 202

    proxy = serve(hub)
    proxy.rules.append(Once(lambda request: request.method == "PUT" and request.path.endswith("/v1"), collect))
    graft.run("publish", recipe_for(graft, base, proxy.name(target), **tags))
    assert all(target.blob(layer) for layer in target.manifest("v1")["layers"])


def test_prune_deletes_on_quay(graft, target, hosted):
    target.put_image([tar(file("a"))], "old")
    graft.run("prune", hosted(Quay).name(target), "--match", "old", "--keep", "0", "--yes")
    assert not target.tags()


def test_an_upload_starts_afresh_on_ghcr(graft, base, target, hosted):
    ghcr = hosted(Ghcr)
    ghcr.rules.append(Once(lambda request: request.method == "PUT" and request.body, lambda _: Reply(502)))
    graft.run("publish", recipe_for(graft, base, ghcr.name(target), tags=["v1"]))
    assert "v1" in target.tags() and not ghcr.storage.seen("GET", "/web/")


def test_prune_leaves_nothing_behind_on_ghcr(graft, target, hosted):
    for tag in ("old", "stable"):
        target.put_image([tar(file("a"))], tag)
    ghcr = hosted(Ghcr)
    failed = graft.run("prune", ghcr.name(target), "--match", "old", "--keep", "0", "--yes", status=1)
    assert "packages API" in failed.stderr and not ghcr.seen("PUT")


def test_each_command_can_run_again_where_tags_are_immutable(graft, base, target, hosted):
    name = hosted(Quay, immutable=["promoted", "built", "copied"]).name(target)
    recipe = recipe_for(graft, base, name, checks=[{"name": "c", "run": "true"}], tags=["promoted"])
    graft.run("publish", recipe, "--stage")
    graft.run("check", "graft-results/stage.json", "--results", "checked")
    for _ in range(2):
        graft.run("promote", "graft-results/stage.json", "checked")
        graft.run("build", recipe, "--push", "-t", f"{name}:built")
        graft.run("copy", base.name, f"{name}:copied")
    assert set(target.tags()) == {"promoted", "built", "copied"}


def test_an_expired_ecr_password_is_renewed(graft, base, target, hosted):
    ecr = hosted(Ecr)

    def store_password():
        graft.write("login", json.dumps({"Username": ecr.login[0], "Secret": ecr.login[1]}))

    def expire(_):
        ecr.renew_password()
        store_password()

    store_password()
    graft.write("bin/docker-credential-ecr", f"#!/bin/sh\ncat {graft.directory}/login").chmod(0o755)
    graft.write("docker/config.json", json.dumps({"credsStore": "ecr"}))
    graft.env["PATH"] += f":{graft.directory}/bin"
    ecr.rules.insert(0, Once(lambda request: request.method == "PUT" and request.path.endswith("/v1"), expire))
    graft.run("publish", recipe_for(graft, base, ecr.name(target), tags=["v1"]))
    assert "v1" in target.tags()


@pytest.mark.parametrize(
    "reply",
    [Reply(406), refusal(403, "DENIED"), Reply(200, {"Content-Type": "text/html"}, b"<html>"), Reply(200, body=b"{}")],
    ids=["406", "403", "html", "other-json"],
)
def test_referrers_go_under_a_tag_where_the_api_answers_oddly(graft, base, hub, target, serve, reply):
    proxy = serve(hub)
    proxy.rules.append(lambda request: "/referrers/" in request.path and reply)
    digest = digest_of(graft.run("publish", recipe_for(graft, base, proxy.name(target), tags=["v1"])))
    copied = hub.repository()
    graft.run("copy", f"{proxy.name(target)}:v1", proxy.name(copied))
    listed = {each["artifactType"]: each for each in copied.manifest(digest.replace(":", "-"))["manifests"]}
    (layer,) = copied.manifest(listed["application/vnd.cyclonedx+json"]["digest"])["layers"]
    serial = json.loads(copied.blob(layer))["serialNumber"]
    assert re.fullmatch(rf"urn:uuid:{digest[7:15]}-\w{{4}}-[1-5]\w{{3}}-[89ab]\w{{3}}-\w{{12}}", serial)


def test_artifacts_that_were_uploaded_without_a_zip_are_used(graft, make_base, github, built, target):
    made = wheel(graft.directory, "p", "1", {"p.py": "new"})
    head = commit(github.root / "ROCm/aiter", {"a": ""})
    artifacts = {made.name: made.read_bytes(), "data.tar.gz": tar(file("a", "packed"), compression="gz")}
    github.add_run("ROCm/aiter", "build.yml", head, artifacts=artifacts)
    inputs = {
        name: {"github-run": {"repo": "ROCm/aiter", "workflow": "build.yml", "artifact": pattern}}
        for name, pattern in [("w", "*.whl"), ("d", "data*")]
    }
    steps = [{"wheel": "${{ inputs.w.artifact }}"}, {"unpack": {"from": "${{ inputs.d.artifact }}", "to": "/d"}}]
    root = built(make_base(tar(*INTERPRETER), config=PATH), *steps, inputs=inputs)
    assert (root / SITE / "p.py").read_text() == "new" and (root / "d/a").read_text() == "packed"
    graft.use_empty_store()
    graft.run("verify", target.name)
