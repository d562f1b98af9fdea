"""No secret or private file reaches an image, a result or another user, and no text steers a terminal or a runner."""

import base64
import gzip
import json
import os
import random
import stat
import textwrap
import urllib.parse

import pytest

from helpers.archives import layer_members
from helpers.checks import check
from helpers.git import commit, git
from helpers.machine import Machine, eventually

TOKEN = "s3cr3t/T0ken+&<q>"
BODY = base64.b64encode(random.Random(1).randbytes(600)).decode()
KEY = "\n".join(["-----BEGIN PRIVATE KEY-----", *textwrap.wrap(BODY, 64), "-----END PRIVATE KEY-----"])
URL = "https://deploy:pa55%40word-x@packages.example.org/simple"


def b64(text):
    return base64.b64encode(text.encode()).decode()


LEAKS = {
    "whole": (TOKEN, f"password {TOKEN}"),
    "json": (TOKEN, json.dumps(TOKEN).replace("/", "\\/").replace("&", "\\u0026")),
    "url": (TOKEN, urllib.parse.quote(TOKEN).lower().replace("t0", "T0")),
    "xml": (TOKEN, TOKEN.replace("&", "&amp;").replace("<", "&lt;")),
    **{f"base64-{len(user)}": (TOKEN, b64(f"{user}:{TOKEN}!")) for user in ("a", "ab", "abc")},
    "eight-bytes": ("8bytes!!", b64("u:8bytes!!")),
    "one-line": (KEY, KEY.replace("\n", " ")),
    "escaped-lines": (KEY, json.dumps({"key": KEY})),
    "wrapped-anew": (KEY, textwrap.indent(textwrap.fill(BODY, 50), "    ")),
    "wrapped-base64": (KEY, base64.encodebytes(KEY.encode()).decode()),
    "password": (URL, "machine packages.example.org password pa55@word-x"),
    "setting": ("REGION=eu\nexport API_TOKEN=tok-12345678\n", "tok-12345678"),
    "yaml": ("github.com:\n  user: me\n  oauth_token: tok-12345678  # mine\n", "tok-12345678"),
    "json-setting": ('{"auth":{"user":"me","token":"tok-12345678"},"a":1}', "tok-12345678"),
    "npmrc": ("//registry.example.org/:_authToken=tok-12345678\n", "tok-12345678"),
    "netrc": ("# mine\nmachine example.org\nlogin me\npassword tok-12345678\n", "tok-12345678"),
    "phrase": ("A=1\nDB_PASSWORD=my long phrase\n", "my long phrase"),
    "across-buffers": (TOKEN, "." * ((256 << 10) - 9) + urllib.parse.quote(TOKEN)),
}


def writer(graft, base, kind, text):
    """The arguments of a build whose command has the secret T, and writes the text to /leak."""
    graft.write("context/text.gz", gzip.compress(text.encode(), mtime=0))
    command = "busybox zcat /text.gz > /leak"
    if kind == "recipe":
        steps = [{"copy": {"from": "context", "to": "/"}}, {"run": command, "secrets": ["T"]}]
        return [graft.recipe(base.name, *steps)]
    graft.write("context/Dockerfile", f"FROM {base.name}\nCOPY text.gz /\nRUN --mount=type=secret,id=T {command}")
    return ["context", "--secret", "id=T"]


@pytest.mark.parametrize("kind", ["recipe", "dockerfile"])
@pytest.mark.parametrize("form", LEAKS)
def test_a_layer_that_holds_a_secret_is_neither_pushed_nor_cached(graft, base, target, kind, form):
    graft.env["T"], text = LEAKS[form]
    for _ in range(2):
        arguments = [*writer(graft, base, kind, text), "--push", "-t", target.name]
        graft.fails("build", *arguments, saying=["secret T", "/leak"], status=1)
    layers = [path.read_bytes() for path in graft.store.glob("blobs/sha256/*")]
    assert [[member.name for member in layer_members(layer)] for layer in layers] == [["text.gz"]]
    assert not target.all_tags()


@pytest.mark.parametrize(
    "secret, text",
    [
        (KEY, "-----BEGIN PRIVATE KEY-----"),
        (URL, "index-url = https://packages.example.org/simple"),
        ("short", "short"),
        ("[default]\ncredential_source = Environment\nTOKEN_TYPE=personal", "Environment, personal"),
        ("# use password authentication\nmachine a login b password c", "authentication"),
    ],
    ids=["header", "host", "short", "settings", "comment"],
)
def test_what_others_have_too_is_no_leak(graft, base, secret, text):
    assert graft.run("build", *writer(graft, base, "recipe", text), env={"T": secret}).stdout


def test_a_secret_in_a_copied_file_stops_the_build(graft, base):
    graft.write("context/token.txt", TOKEN)
    graft.write("context/Dockerfile", f"FROM {base.name}\nCOPY . /src")
    graft.fails("build", "context", "--secret", "id=t,src=context/token.txt", saying="/src/token.txt", status=1)


@pytest.mark.parametrize("given", [{"secrets": ["INDEX"]}, {"env": {"INDEX": URL}}], ids=["secret", "variable"])
def test_a_urls_password_is_masked_and_stays_out_of_the_image(graft, base, given):
    step = {"run": "login=${INDEX#*//}; echo ${login%@*} | busybox tee /netrc", **given}
    failed = graft.fails("build", graft.recipe(base.name, step), saying="/netrc", status=1, env={"INDEX": URL})
    assert "pa55" not in failed.stderr


def modes(top):
    return {str(path.relative_to(top)): stat.S_IMODE(path.lstat().st_mode) for path in top.rglob("*")}


@pytest.mark.parametrize("source", ["src", "src/*", "src/**/*"])
def test_copy_stops_at_what_is_private(graft, base, built, source):
    graft.write("src/open", "")
    graft.write("src/.env", "").chmod(0o600)
    graft.write("src/keys/id", "").parent.chmod(0o700)
    copy = {"from": source, "to": "/app"}
    graft.fails("build", graft.recipe(base.name, {"copy": copy}), saying=["src/.env", "src/keys", "private: true"])
    assert modes(built(base, {"copy": {**copy, "exclude": [".env", "keys"]}}) / "app") == {"open": 0o644}
    kept = modes(built(base, {"copy": {**copy, "private": True}}) / "app")
    assert kept == {"open": 0o644, ".env": 0o600, "keys": 0o700, "keys/id": 0o600}


def test_a_strict_umask_alone_stops_nothing(graft, base, built):
    graft.write("src/sub/a", "")
    for path in [graft.directory / "src", *(graft.directory / "src").rglob("*")]:
        path.chmod(0o700 if path.is_dir() else 0o600)
    assert modes(built(base, {"copy": {"from": "src", "to": "/app"}}) / "app") == {"sub": 0o755, "sub/a": 0o644}


def test_uncommitted_edits_stop_at_what_is_private(graft, base, built):
    commit(graft.directory / "repo", {"a": ""})
    graft.write("repo/.env", "").chmod(0o600)
    step = {"url": "repo", "to": "/app", "uncommitted": True, "history": "none"}
    graft.fails("build", graft.recipe(base.name, {"git": step}), saying="repo/.env")
    assert modes(built(base, {"git": {**step, "exclude": [".env"]}}) / "app") == {"a": 0o644}
    assert modes(built(base, {"git": {**step, "private": True}}) / "app") == {"a": 0o644, ".env": 0o600}


@pytest.mark.parametrize("kind", ["recipe", "dockerfile"])
def test_git_credentials_are_left_out(graft, base, buildah, target, kind):
    repo = graft.directory / "repo"
    head = commit(repo, {"Dockerfile": f"FROM {base.name}\nCOPY . /app", "own": ""})
    git(repo, "remote", "add", "origin", "https://x-access-token:HUSH@example.org/a.git")
    git(repo, "config", "http.https://example.org/.extraheader", "AUTHORIZATION: basic HUSH")
    git(repo, "config", "credential.helper", "!echo password=HUSH")
    git(repo, "config", "url.https://HUSH@example.org/.insteadOf", "git@example.org:")
    git(repo, "update-ref", "-m", "pull https://x-access-token:HUSH@example.org/a main", "refs/heads/pulled", head)
    graft.write("repo/.git/modules/lib/config", "[http]\n\textraHeader = HUSH\n")
    graft.write("repo/.git-credentials", "https://me:HUSH@example.org").chmod(0o600)
    (repo / "own").chmod(0o600 if kind == "dockerfile" else 0o644)
    subject = "repo" if kind == "dockerfile" else graft.recipe(base.name, {"copy": {"from": "repo", "to": "/app"}})
    graft.run("build", subject, "--push", "-t", target.name)
    assert b"HUSH" not in gzip.decompress(target.blob(target.manifest()["layers"][-1]))
    app = buildah.files(target.name) / "app"
    assert (
        git(app, "rev-parse", "HEAD") == head and git(app, "remote", "get-url", "origin") == "https://example.org/a.git"
    )
    assert modes(app)["own"] == modes(repo)["own"]


def test_the_store_is_closed_to_other_users(graft):
    for _ in ("new", "opened"):
        graft.run("images")
        assert stat.S_IMODE(graft.store.stat().st_mode) == 0o700
        graft.store.chmod(0o755)


def test_a_store_in_a_shared_directory_closes_only_what_is_its_own(graft):
    graft.run("images")
    graft.write(f"{graft.store.name}/somebody-elses", "")
    graft.store.chmod(0o1777)
    graft.run("images")
    assert stat.S_IMODE(graft.store.stat().st_mode) == 0o1777
    assert {stat.S_IMODE(path.stat().st_mode) for path in graft.store.iterdir() if path.is_dir()} == {0o700}


def test_a_store_in_a_volume_that_root_owns_closes_its_own_directories():
    machine = Machine("single")
    try:
        volume = machine.directory / "volume"
        volume.mkdir()
        machine.update()
        os.chown(volume, 0, 0)
        volume.chmod(0o777)
        machine.run("images", env={"GRAFT_HOME": str(volume)})
        assert modes(volume)["blobs"] == modes(volume)["containers"] == 0o700
    finally:
        machine.close()


def test_commit_keeps_no_secret(graft, base, target):
    flags = ["-e", "HF_TOKEN", "-e", f"INDEX={URL}", "-e", "MAX_TOKENS=many", "-e", "USE_TOKEN=1"]
    graft.run("run", "--name", "a", *flags, base.name, "echo", URL, env={"HF_TOKEN": TOKEN})
    graft.run("commit", "a", "saved")
    graft.run("copy", "local:saved", target.name)
    config = target.config()
    assert "s3cr3t" not in str(config) and "pa55" not in str(config)
    assert config["config"]["Env"][1:] == [
        "INDEX=https://packages.example.org/simple",
        "MAX_TOKENS=many",
        "USE_TOKEN=1",
    ]
    graft.run("run", "--name", "b", *flags, base.name, "sh", "-c", "echo $HF_TOKEN > /token", env={"HF_TOKEN": TOKEN})
    graft.fails("commit", "b", saying=["HF_TOKEN", "/token"], status=1)


def test_commit_looks_for_a_secret_that_exec_gave(graft, base):
    graft.run("run", "-d", "--name", "c", base.name, "sh", "-c", "until [ -e /token ]; do sleep 0.1; done")
    try:
        graft.run("exec", "-e", "HF_TOKEN", "c", "true", env={"HF_TOKEN": TOKEN})
        graft.run("commit", "c")
        graft.run("exec", "-d", "-e", f"T={TOKEN}", "c", "sh", "-c", "echo $T > /t; busybox mv /t /token")
        eventually(lambda: not graft.out("ps", "-q"))
    finally:
        graft.run("stop", "c")
    graft.fails("commit", "c", saying=["HF_TOKEN", "/token"], status=1)


def test_commit_needs_a_declared_secret_in_order_to_look_for_it(graft, base):
    recipe = graft.recipe(base.name, container={"secrets": ["T"]})
    graft.run("repro", recipe, "--name", "c", "--", "sh", "-c", "echo $T > /token", env={"T": TOKEN})
    for env in ({}, {"T": "a later token"}):
        graft.fails("commit", "c", saying=["secret T", "set that variable"], env=env)
    graft.fails("commit", "c", saying="/token", status=1, env={"T": TOKEN})
    (noted,) = graft.store.glob("containers/*/secrets/*")
    assert noted.read_text() == "T"


def test_a_key_of_another_kind_is_no_secret(graft, base, target):
    env = {"MODEL_KEY": "DeepSeek-R1-0528", "SORT_KEY": "throughput", "CACHE_KEY": "0123456789abcdef" * 2}
    cell = {"name": "c", "run": "echo $MODEL_KEY $SORT_KEY $CACHE_KEY", "env": env}
    graft.run("publish", graft.recipe(base.name, checks=[cell], publish={"to": target.name}), "--stage")
    check(graft, base.name, cell)
    assert " ".join(env.values()) in graft.log("c")


def test_a_long_user_name_in_a_url_is_no_token(graft, base):
    def recipe(user):
        return graft.recipe(base.name, {"run": f"echo https://{user}@example.org/a > /origin"})

    graft.run("build", recipe("contoso-research-lab"))
    graft.fails("build", recipe("0123456789abcdef" * 2), saying="/origin", status=1)


def test_results_keep_no_secret(graft, base):
    cell = {"run": "echo $INDEX $API_KEY $DB_PASSWORD $HF_TOKEN; false", "env": {"INDEX": URL, "API_KEY": "HUSH-key-1"}}
    cell["setup"] = [{"run": ["echo", "https://example.org/a?page=2&X-Amz-Signature=HUSH-signature"]}]
    graft.env["HF_TOKEN"] = "HUSH-from-the-host"
    check(graft, base.name, cell, container={"options": "-e DB_PASSWORD=HUSH-password -e HF_TOKEN"}, status=3)
    written = "".join(path.read_text() for path in (graft.directory / "graft-results").rglob("*") if path.is_file())
    assert "HUSH" not in written and "pa55" not in written and "a?page=2&" in written
    graft.fails("rerun", "graft-results/result.json", saying="--recipe")


SHAPED = "hf_" + "HUSH" * 8


@pytest.mark.parametrize("token", [SHAPED, "HUSHHUSH"])
def test_a_token_in_a_parameter_reaches_no_lock_and_no_label(graft, base, target, token):
    step = {"run": "echo ${#HF_TOKEN} > /length", "env": {"HF_TOKEN": "${{ params.token }}"}}
    recipe = graft.recipe(base.name, step, params={"token": ""})
    graft.run("resolve", recipe, "--set", f"token={token}", "-o", "lock.json")
    graft.fails("build", recipe, "--lock", "lock.json", saying="--set token=")
    graft.run("build", recipe, "--lock", "lock.json", "--set", f"token={token}", "--push", "-t", target.name)
    assert "HUSH" not in (graft.directory / "lock.json").read_text() + str(target.config())


def test_a_token_among_a_commands_arguments_reaches_no_label_log_or_layer(graft, base, target):
    def arguments(script):
        step = {"run": ["sh", "-c", script, "--token=${{ params.token }}"]}
        return ["build", graft.recipe(base.name, step, params={"token": ""}), "--set", "token=HUSHHUSH"]

    built = graft.run(*arguments("echo $0"), "--push", "-t", target.name)
    assert "HUSH" not in built.stderr + str(target.config()) and "--token=***" in built.stderr
    assert "HUSH" not in graft.fails(*arguments("echo $0 > /leak"), saying="/leak", status=1).stderr


def test_a_token_in_a_build_argument_reaches_no_layer(graft, base):
    graft.write("Dockerfile", f"FROM {base.name}\nARG T\nRUN echo $T > /leak")
    graft.fails("build", ".", "--build-arg", f"T={SHAPED}", saying=["secret T", "/leak"], status=1)


@pytest.mark.parametrize(
    "env", [{"INDEX": URL}, {"HF_TOKEN": SHAPED}, {"DB_PASSWORD": "HUSHHUSH"}], ids=["url", "token", "short"]
)
def test_a_stage_keeps_no_secret(graft, base, target, env):
    def recipe(env):
        return graft.recipe(base.name, checks=[{"name": "c", "run": "true", "env": env}], publish={"to": target.name})

    graft.fails("publish", recipe(env), "--stage", saying=[*env, "'secrets'"])
    assert not target.all_tags()
    graft.run("publish", recipe({"OPENAI_API_KEY": "dummy", "DB": "postgres://test:testtest@localhost"}), "--stage")


NAMES = ["::error::x", "a ##[error]x", "\u3000::warning::x", "\u009b31m", "\u202egnp.exe"]


@pytest.mark.parametrize("flags", [[], ["--json"]], ids=["text", "json"])
def test_a_tests_name_is_no_command_and_no_control(graft, flags):
    cases = "".join(f'<testcase name="{name}"><failure message="{name}"/></testcase>' for name in NAMES)
    graft.write("j.xml", f"<testsuite>{cases}</testsuite>")
    shown = graft.run("report", "j.xml", *flags, env={"GITHUB_ACTIONS": "true"}, status=3).stdout
    assert not any(line.strip().startswith("::") for line in shown.splitlines())
    assert not any(text in shown for text in ("##[", "\u009b", "\u202e")) and "gnp.exe" in shown
    if flags:
        assert all(json.dumps(name.strip())[1:-1] in json.dumps(json.loads(shown)) for name in NAMES)
