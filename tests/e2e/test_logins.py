"""Basic and Bearer authentication, and where credentials come from and go."""

import json
import os
import time

import pytest

from helpers.registry import Registry, basic
from helpers.server import Once, Reply, TokenAuth

USER, PASSWORD = TokenAuth.LOGIN
LINK = {"symlink": {"path": "/link", "target": "etc"}}


def configure(graft, **config):
    return graft.write("docker/config.json", json.dumps(config))


def log_in(graft, host, password=PASSWORD):
    configure(graft, auths={host: {"auth": basic(USER, password)}})


def install_helper(graft, script):
    graft.write("bin/docker-credential-test", f"#!/bin/sh\n{script}\n").chmod(0o755)
    graft.env["PATH"] = f"{graft.directory}/bin:{os.environ['PATH']}"


@pytest.fixture(scope="module")
def private(tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("private"), login=TokenAuth.LOGIN) as registry:
        yield registry


@pytest.fixture
def guarded(hub, serve):
    proxy = serve(hub)
    proxy.auth = TokenAuth(proxy)
    return proxy


def test_login_checks_the_password_and_keeps_the_rest_of_the_file(graft, base, private):
    path = configure(graft, detachKeys="ctrl-x")
    arguments = ["login", private.host, "-u", USER, "--password-stdin"]
    graft.fails(*arguments, input="wrong\n", saying="refused")
    assert json.loads(path.read_text()) == {"detachKeys": "ctrl-x"}
    graft.run(*arguments, input=PASSWORD + "\n")
    assert json.loads(path.read_text()) == {
        "detachKeys": "ctrl-x",
        "auths": {private.host: {"auth": basic(USER, PASSWORD)}},
    }
    assert path.stat().st_mode & 0o777 == 0o600
    target = private.repository()
    graft.run("copy", base.name, target.name)
    assert target.tags() == base.tags()


def test_login_by_token_server_stores_through_a_helper(graft, guarded):
    install_helper(graft, f'[ "$1" = store ] && cat > {graft.directory}/stored')
    path = configure(graft, credsStore="test")
    graft.fails("login", guarded.host, "-u", USER, "-p", "wrong", saying="refused")
    graft.run("login", guarded.host, "-u", USER, "-p", PASSWORD)
    assert json.loads((graft.directory / "stored").read_text()) == {
        "ServerURL": guarded.host,
        "Username": USER,
        "Secret": PASSWORD,
    }
    assert json.loads(path.read_text())["auths"] == {guarded.host: {}}


@pytest.mark.parametrize("source", ["url key", "credHelpers", "credsStore", "identity token", "variable"])
def test_credentials_are_found_where_docker_keeps_them(graft, base, guarded, target, source):
    reply = json.dumps({"Username": USER, "Secret": PASSWORD})
    install_helper(graft, f"""[ "$1 $(cat)" = "get {guarded.host}" ] && echo '{reply}'""")
    entry = {"auth": basic(USER, PASSWORD)}
    configure(
        graft,
        **{
            "url key": {"auths": {f"https://{guarded.host}/v1/": entry}},
            "credHelpers": {"credHelpers": {guarded.host: "test"}, "credsStore": "absent"},
            "credsStore": {"credsStore": "test"},
            "identity token": {"auths": {guarded.host: {"identitytoken": "identity-token"}}},
            "variable": {},
        }[source],
    )
    if source == "variable":
        graft.env["DOCKER_AUTH_CONFIG"] = json.dumps({"auths": {guarded.host: entry}})
    graft.run("copy", base.name, guarded.name(target))
    assert target.tags() == base.tags()


def test_a_helpers_miss_means_anonymous_but_its_failure_is_reported(graft, base, guarded, target):
    graft.run("copy", base.name, target.name)
    configure(graft, credsStore="test")
    install_helper(graft, "echo credentials not found in native keychain; exit 1")
    assert graft.json("inspect", guarded.name(target))["digest"] == base.tags()["latest"]
    install_helper(graft, "echo the keyring is locked; exit 1")
    graft.fails("inspect", guarded.name(target), status=1, saying=["docker-credential-test", "keyring is locked"])


@pytest.mark.parametrize("password", [None, "not-the-password"])
@pytest.mark.parametrize("scheme", ["basic", "bearer"])
def test_a_refused_push_is_found_before_any_work(graft, upstream, base, guarded, private, serve, scheme, password):
    source = serve(upstream)
    host = private.host if scheme == "basic" else guarded.host
    if password:
        log_in(graft, host, password)
    result = graft.fails(
        "publish",
        graft.recipe(source.name(base), LINK, publish={"to": f"{host}/team/refused"}),
        saying=[f"cannot push to {host}/team/refused", f"graft login {host}"],
    )
    assert not any(source.seen("GET", digest) for digest in base.layer_digests())
    assert "not-the-password" not in result.stderr


def test_case_8_a_token_that_expires_during_the_push_is_renewed(graft, base, guarded, target):
    def revoke_tokens(request):
        guarded.auth.grants.clear()

    digests = base.layer_digests()
    guarded.rules.append(Once(lambda r: r.query.get("digest") == digests[:1], revoke_tokens))
    accepted = []
    guarded.rules.append(lambda r: accepted.extend(r.query.get("digest", [])))
    log_in(graft, guarded.host)
    graft.run("publish", graft.recipe(base.name, LINK, publish={"to": guarded.name(target), "tags": ["v1"]}))
    assert guarded.auth.issued >= 2
    assert set(digests) < set(accepted) and len(accepted) == len(set(accepted))
    assert list(target.tags()) == ["v1"]


def test_a_token_is_renewed_before_it_expires(graft, base, guarded, target):
    guarded.auth.expires_in = 1
    guarded.rules.append(Once(lambda r: r.method == "DELETE", lambda _: time.sleep(0.6)))
    log_in(graft, guarded.host)
    graft.run("copy", base.name, guarded.name(target))
    assert "Bearer token-1" not in {r.headers["Authorization"] for r in guarded.seen("PUT")}


@pytest.mark.first_registry
def test_case_10_a_mount_asks_for_both_scopes(graft, base, hub, guarded, target):
    neighbour = hub.repository()
    graft.run("copy", base.name, neighbour.name)
    log_in(graft, guarded.host)
    graft.use_empty_store()
    graft.run(
        "publish", graft.recipe(guarded.name(neighbour), LINK, publish={"to": guarded.name(target), "tags": ["v1"]})
    )
    for digest in base.layer_digests():
        assert guarded.seen("POST", f"mount={digest}")
        assert not guarded.seen("PUT", digest) and not guarded.seen("GET", digest)
    assert target.layer_digests("v1")[:2] == base.layer_digests()


@pytest.mark.parametrize("first_answer", [None, 401, 403])
def test_case_12_credentials_do_not_follow_a_redirect(graft, base, hub, guarded, target, serve, first_answer):
    graft.run("copy", base.name, target.name)
    storage = serve(hub)
    if first_answer:
        challenge = {"WWW-Authenticate": f'Bearer realm="http://{storage.host}/token"'}
        storage.rules.append(Once(lambda _: True, lambda _: Reply(first_answer, challenge)))
    guarded.rules.append(
        lambda r: r.method == "GET"
        and "/blobs/" in r.path
        and Reply(307, {"Location": f"http://{storage.host}{r.path}?signature=hush"})
    )
    log_in(graft, guarded.host)
    graft.use_empty_store()
    result = graft.run("copy", guarded.name(target), "oci:layout")
    assert len(storage.requests) >= 3
    assert not any("Authorization" in r.headers or r.path == "/token" for r in storage.requests)
    assert "hush" not in result.stderr


@pytest.mark.parametrize(
    "content, saying",
    [
        ('{"auths": {"x": "hunter2', "malformed"),
        ('{"auths": {"HOST": {"auth": "hunter2"}}}', "base64"),
    ],
)
def test_a_broken_config_is_named_without_its_secrets(graft, guarded, target, content, saying):
    graft.write("docker/config.json", content.replace("HOST", guarded.host))
    assert "hunter2" not in graft.fails("inspect", guarded.name(target), saying=saying).stderr


def test_an_identity_token_does_not_follow_a_redirect(graft, guarded, target, serve):
    other = serve()
    guarded.rules.insert(0, lambda r: r.path == "/token" and Reply(307, {"Location": f"http://{other.host}/"}))
    configure(graft, auths={guarded.host: {"identitytoken": "identity-token"}})
    graft.fails("inspect", guarded.name(target), status=1, saying="307")
    assert other.requests == []


def test_a_helper_is_asked_again_when_its_password_expires(graft, base, hub, target, serve):
    proxy = serve(hub)
    password = graft.write("password", "first")
    install_helper(graft, f"""printf '{{"Username": "{USER}", "Secret": "%s"}}' "$(cat {password})" """)
    configure(graft, credsStore="test")
    proxy.rules.append(
        Once(lambda r: r.method == "PUT" and "/manifests/" in r.path, lambda _: password.write_text("second") and None)
    )
    proxy.rules.append(
        lambda r: r.headers.get("Authorization") != "Basic " + basic(USER, password.read_text())
        and Reply(401, {"WWW-Authenticate": "Basic realm=x"})
    )
    graft.run("copy", base.name, proxy.name(target))
    assert target.tags() == base.tags() and password.read_text() == "second"
