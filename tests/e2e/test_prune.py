"""Removing old tags."""

import json
import time

import pytest

from helpers.archives import file, tar
from helpers.github import json_reply, stamp
from helpers.graft import digest_of
from helpers.registry import OCI, Registry, basic
from helpers.server import Once, Reply, TokenAuth

DAY = 86_400


def put(repository, tag, age, content=None):
    return repository.put_image(
        [tar(file(content or tag))], tag, created=stamp(int(time.time()) // DAY * DAY - age * DAY)
    )


@pytest.fixture
def nights(target):
    return {age: put(target, f"nightly-{age}", age)["digest"] for age in (1, 2, 20, 30, 40)}


def test_the_plan_is_shown_and_nothing_goes_without_yes(graft, target, nights):
    before = target.all_tags()
    result = graft.run(
        "prune", target.name, "--by-created", "--match", "nightly-*", "--keep", "3", "--older-than", "35d"
    )
    assert [line.split()[:2] for line in result.stdout.splitlines()] == [
        *[["keep", f"nightly-{age}"] for age in (1, 2, 20, 30)],
        ["remove", "nightly-40"],
        ["delete", "1"],
    ]
    assert "--yes" in result.stderr and target.all_tags() == before


@pytest.mark.parametrize(
    "options, kept",
    [
        (["--keep", "2"], [1, 2]),
        (["--older-than", "3w"], [1, 2, 20]),
        (["--keep", "4", "--older-than", "10d"], [1, 2, 20, 30]),
        (["--keep", "0"], []),
    ],
    ids=str,
)
def test_tags_and_their_manifests_go(graft, target, nights, options, kept):
    put(target, "release", 99)
    assert graft.json("prune", target.name, "--by-created", "--match", "nightly-*", *options, "--yes")["done"]
    assert set(target.tags()) == {"release", *[f"nightly-{age}" for age in kept]}
    assert [age for age, digest in nights.items() if target.has(digest)] == kept


def test_nothing_goes_that_a_kept_tag_needs(graft, target):
    def index(tag, *members):
        return target.put_manifest({"schemaVersion": 2, "mediaType": OCI["index"], "manifests": members}, tag)

    shared = put(target, "old-shared", 50)
    put(target, "stable", 50, "old-shared")
    member = put(target, "old-member", 50)
    lonely = put(target, None, 50, "lonely")
    index("kept-index", member)
    doomed = index("old-index", member, lonely)
    graft.run("prune", target.name, "--by-created", "--match", "old-*", "--older-than", "1d", "--yes")
    assert set(target.tags()) == {"stable", "kept-index"} and target.tags()["stable"] == shared["digest"]
    assert [target.has(each["digest"]) for each in (member, lonely, doomed)] == [True, False, False]


def test_index_tags_go_with_the_last_image_that_needs_them(graft, make_base, target):
    old, new = make_base(tar(file("old"))), make_base(tar(file("new")))
    digests = {}
    for day, (base, user) in enumerate([(old, "a"), (new, "b"), (new, "c")], 1):  # b and c have the same layers
        recipe = graft.recipe(
            base.name, {"symlink": {"path": "/l", "target": "t"}}, config={"user": user}, publish={"to": target.name}
        )
        digests[user] = digest_of(graft.run("publish", recipe, "-t", f"n-2025010{day}"))
    graft.run("prune", target.name, "--by-created", "--match", "*", "--keep", "1", "--yes")
    assert set(target.all_tags()) == {
        "n-20250103",
        f"sha256-{digests['c'][7:]}",
        "graft-index-2-" + new.tags()["latest"][7:],
    }
    graft.use_empty_store()
    assert "layer indexes: 2 from" in graft.run("publish", recipe, "--rebuild").stderr


def test_a_tag_is_as_young_as_its_name_or_its_image_says(graft, target):
    today = time.strftime("n-%Y%m%d-1234567", time.gmtime())
    put(target, today, 400)
    put(target, "n-20200101", 0)
    target.put_image([tar(file("a"))], "n-undated", created="1970-01-01T00:00:00Z")
    plan = graft.json("prune", target.name, "--by-created", "--match", "n-*", "--older-than", "2d", "--yes")
    assert len(target.tags()) == 3 and plan["tags"][-1]["reason"] == "its age is unknown"


def test_an_image_with_its_bases_time_goes_by_when_it_was_published(graft, base, target):
    for tag in ("n-9", "n-10", "n-11"):
        graft.run("publish", graft.recipe(base.name, config={"user": tag}, publish={"to": target.name}), "-t", tag)
    graft.run("prune", target.name, "--by-created", "--match", "n-*", "--older-than", "1d", "--yes")
    graft.run("prune", target.name, "--by-created", "--match", "n-*", "--keep", "2", "--yes")
    assert set(target.tags()) == {"n-10", "n-11"}


def test_a_floating_tag_and_a_signature_follow_their_image(graft, target):
    today = time.strftime("n-%Y%m%d", time.gmtime())
    signatures = [f"sha256-{put(target, tag, 400)['digest'][7:]}.sig" for tag in (today, "n-20200101")]
    for tag in signatures:
        put(target, tag, 400)
    put(target, "n", 400, today)
    graft.run("prune", target.name, "--by-created", "--match", "*", "--older-than", "9d", "--yes")
    assert set(target.tags()) == {today, "n", signatures[0]}


def test_a_tag_that_is_added_meanwhile_saves_its_image(graft, hub, target, serve):
    put(target, "old", 50)
    proxy = serve(hub)
    proxy.rules.append(
        Once(lambda request: request.method == "DELETE", lambda _: put(target, "release", 50, "old") and None)
    )
    graft.run("prune", proxy.name(target), "--match", "old", "--keep", "0", "--yes")
    assert "release" in target.tags()


def test_a_failure_strands_no_manifest(graft, hub, target, nights, serve):
    proxy = serve(hub)
    proxy.rules.append(
        lambda request: request.method == "DELETE" and request.path.endswith("/nightly-40") and Reply(403)
    )
    graft.run("prune", proxy.name(target), "--by-created", "--match", "nightly-*", "--keep", "3", "--yes", status=2)
    assert [age for age, digest in nights.items() if target.has(digest)] == [1, 2, 20, 40]


def test_a_registry_that_deletes_tags_is_asked_to(graft, hub, target, serve):
    put(target, "old", 50)
    put(target, "stable", 50, "old")
    proxy = serve(hub)
    proxy.rules.append(lambda request: request.method == "DELETE" and Reply(202))
    graft.run("prune", proxy.name(target), "--match", "old", "--keep", "0", "--yes")
    assert [(r.method, r.path) for r in proxy.requests if r.method not in ("GET", "HEAD")] == [
        ("DELETE", f"/v2/{target.path}/manifests/old")
    ]


@pytest.mark.parametrize("content", ["old", "other"], ids=["shared", "alone"])
def test_a_registry_that_refuses_to_delete_is_left_as_it_was(graft, content):
    with Registry(graft.directory, deletes=False) as registry:
        repository = registry.repository()
        put(repository, "old", 50)
        put(repository, "stable", 50, content)
        before = repository.all_tags()
        result = graft.run("prune", repository.name, "--match", "old", "--keep", "0", "--yes", status=1)
        assert "does not allow deleting" in result.stderr
        assert repository.all_tags() == before


def test_a_tag_that_moves_meanwhile_is_spared(graft, hub, target, serve):
    put(target, "old", 50)
    proxy = serve(hub)
    proxy.rules.append(Once(lambda request: "/blobs/" in request.path, lambda _: put(target, "old", 0, "new") and None))
    assert (
        "has moved"
        in graft.run(
            "prune", proxy.name(target), "--by-created", "--match", "old", "--older-than", "9d", "--yes", status=1
        ).stderr
    )
    assert "old" in target.tags()


@pytest.mark.parametrize("token", ["organisation", "older-api"])
def test_docker_hub_dates_and_deletes_tags_through_its_own_api(graft, hub, target, nights, serve, token):
    registry, api = serve(hub), serve()
    TokenAuth(registry)
    put(target, "stable", 40, "nightly-40")
    listed = target.tags()
    pushed = dict.fromkeys(listed, time.time() - 30 * DAY) | {"nightly-30": time.time()}
    tokens = []

    def hub_api(request):
        if request.path == "/v2/auth/token":
            assert json.loads(request.body) == dict(zip(("identifier", "secret"), TokenAuth.LOGIN, strict=True))
            tokens.append(f"jwt{len(tokens)}")
            return json_reply({"access_token": tokens[-1]})
        if request.headers["Authorization"] != f"Bearer {tokens[-1]}" or (
            request.method == "DELETE" and len(tokens) == 1
        ):
            return Reply(401)
        route = "/v2/namespaces/{}/repositories/{}/tags".format(*target.path.split("/"))
        if request.method == "DELETE":
            if request.path.startswith(route) != (token == "organisation"):
                return json_reply({"message": "not on this route"}, 403 if token == "organisation" else 405)
            del listed[request.path.strip("/").rpartition("/")[2]]
            return Reply(204)
        assert request.path == route
        start = int(request.query.get("from", [0])[0])
        return json_reply(
            {
                "next": f"http://{api.host}{request.path}?from={start + 2}" if start + 2 < len(listed) else None,
                "results": [
                    {"name": name, "digest": digest, "tag_last_pushed": stamp(pushed[name]).replace("Z", ".123456Z")}
                    for name, digest in list(listed.items())[start : start + 2]
                ],
            }
        )

    api.rules.append(hub_api)
    # Hub's registry deletes by digest alone, and only what has no tag.
    registry.rules.append(
        lambda r: r.method == "DELETE"
        and r.path.split("/")[-1] not in set(nights.values()) - set(listed.values())
        and Reply(403)
    )
    # It may answer 500 to a deletion that it then finishes by itself.
    registry.rules.append(lambda r: r.method == "DELETE" and registry.default(r) and Reply(500))
    graft.write("docker/config.json", json.dumps({"auths": {registry.host: {"auth": basic(*TokenAuth.LOGIN)}}}))
    graft.run(
        "prune",
        registry.name(target),
        "--match",
        "nightly-*",
        "--older-than",
        "7d",
        "--yes",
        "--hub-api",
        f"http://{api.host}",
    )
    assert set(listed) == {"stable", "nightly-30"}
    assert [age for age, digest in nights.items() if target.has(digest)] == [30, 40]
    assert len(registry.seen("DELETE")) == 3


@pytest.mark.parametrize(
    "arguments, saying",
    [
        (["localhost:1/a", "--keep", "1"], "needs --match"),
        (["localhost:1/a", "--match", "*"], "--keep or --older-than"),
        (["localhost:1/a:b", "--match", "*", "--keep", "1"], "not a repository"),
        (["local:a", "--match", "*", "--keep", "1"], "'rmi'"),
        (["localhost:1/a", "--match", "*", "--keep", "-1"], "not a number"),
        (["localhost:1/a", "--match", "*", "--older-than", "30"], "needs a unit"),
    ],
    ids=str,
)
def test_an_unclear_request_is_refused(graft, arguments, saying):
    graft.fails("prune", *arguments, "--yes", saying=saying)
