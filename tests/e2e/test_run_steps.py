"""Commands in a build: their layers, their cache, their secrets and their failures."""

import json
import signal

import pytest

from helpers.archives import layer_members, tar, tar_of_directory, wheel
from helpers.graft import digest_of
from helpers.host import Sleep
from helpers.machine import eventually
from helpers.server import Reply


@pytest.fixture
def counter(serve):
    """Counts how often each command ran, which also takes the network."""
    server = serve()
    server.rules.append(lambda _: Reply(200, body=str(len(server.requests)).encode()))
    server.call = lambda name, output=None: f"wget -qO {output or '/' + name} http://{server.host}/{name}"
    server.reported = 0

    def ran():
        new, server.reported = server.requests[server.reported :], len(server.requests)
        return "".join(request.path[1:] for request in new)

    server.ran = ran
    return server


def test_a_commands_changes_become_one_layer(graft, base, built, target):
    graft.write("given", "given")
    sleep = Sleep()
    root = built(
        base,
        {"copy": {"from": "given", "to": "/given"}},
        {"config": {"env": {"A": "a"}, "user": "jenkins"}},
        {"run": f"echo $(cat /given) $A $B $PWD $(id -u) > out; {sleep} &", "env": {"B": "b"}, "workdir": "/tmp"},
        {"run": ["rm", "/given", "/etc/base"], "user": "root"},
        {"run": "true"},
        {"run": "false", "if": ""},
        {"symlink": {"path": "/given", "target": "tmp/out"}},
    )
    assert (root / "given").read_text() == "given a b /tmp 1000\n" and not (root / "etc/base").exists()
    assert [
        [member.name.rstrip("/") for member in layer_members(target.blob(layer))]
        for layer in target.manifest()["layers"][3:5]
    ] == [["tmp", "tmp/out"], ["etc", "etc/.wh.base", ".wh.given"]]
    assert len(target.layer_digests()) == 6 and target.config()["config"]["Env"] == ["A=a"]
    assert sleep.is_gone()
    graft.fails("verify", target.name, status=1, saying="step 3 (run) ran a command")


def test_a_command_is_cached_by_all_that_precedes_it(graft, base, make_base, counter):
    def build(*flags, image=base, note="1", silent="true", env="1", secret="1"):
        graft.write("note", note)
        recipe = graft.recipe(
            image.name,
            {"run": counter.call("a")},
            {"copy": {"from": "note", "to": "/note"}},
            {"run": f"{silent}; {counter.call('b', '/dev/null')}"},
            {"config": {"env": {"E": env}}},
            {"run": counter.call("c"), "secrets": ["S"]},
        )
        return digest_of(graft.run("build", recipe, *flags, env={"S": secret})), counter.ran()

    first, ran = build()
    assert ran == "abc" and build(secret="2") == (first, "")
    assert [
        build(**change)[1] for change in ({"env": "2"}, {"silent": ":"}, {"note": "2"}, {"image": make_base(tar())})
    ] == ["c", "bc", "bc", "abc"]
    fresh, ran = build("--no-cache")
    assert ran == "abc" and fresh != first and build() == (fresh, "")
    graft.run("rmi", "app")
    graft.run("gc", "--all")
    assert build()[1] == "abc"


def test_publish_runs_nothing_again_unless_it_is_told_to(graft, base, target, counter):
    recipe = graft.recipe(base.name, {"run": counter.call("a")}, publish={"to": target.name, "floating": ["latest"]})
    first = digest_of(graft.run("publish", recipe))
    assert digest_of(graft.run("publish", recipe)) == first and counter.ran() == "a"
    assert digest_of(graft.run("publish", recipe, "--no-cache")) == target.tags()["latest"] != first
    assert graft.out("repro", recipe, "--rm", "--", "cat", "/a") == "2"
    graft.fails("publish", recipe, "--no-cache", "--network=none", status=1, saying="wget")


def test_a_secret_reaches_no_layer_history_cache_or_log(graft, base, target):
    graft.env["TOKEN"] = "hf_s3cretvalue"
    publish = {"to": target.name, "floating": ["latest"]}
    done = graft.run(
        "publish",
        graft.recipe(
            base.name,
            {"run": 'echo "<$TOKEN>"; echo ${#TOKEN} > /length', "secrets": ["TOKEN"]},
            {"run": 'test -z "$TOKEN" && grep 14 /length', "env": {"URL": "https://me:hf_s3cretvalue@host.test/a"}},
            publish=publish,
        ),
    )
    assert "<***>" in done.stderr and "s3cret" not in done.stderr + json.dumps(target.config())
    failed = graft.fails(
        "publish",
        graft.recipe(base.name, {"run": 'echo "url=$TOKEN" > /etc/config', "secrets": ["TOKEN"]}, publish=publish),
        status=1,
        saying="would hold the secret TOKEN in /etc/config",
    )
    assert "s3cret" not in failed.stderr and target.tags() == {"latest": digest_of(done)}
    assert not [
        path
        for path in graft.store.rglob("*")
        if path.is_file() and not path.is_symlink() and b"s3cret" in path.read_bytes()
    ]


def test_logins_in_urls_are_recorded_nowhere_and_still_tell_builds_apart(graft, base, target):
    def publish(number="1", login="a:s3cret", *flags, **env):
        step = {
            "run": f"echo git+https://h.test?token=s3cret {number} ci@h.test",
            "env": {"I": f"https://u:s3cret@a.test https://{login}@b.test"},
            "secrets": ["S"],
        }
        return graft.run(
            "publish",
            graft.recipe(base.name, step, publish={"to": target.name, "floating": ["latest"]}),
            *flags,
            env=env,
        ).stderr

    publish()
    assert (
        "s3cret" not in json.dumps(target.config())
        and "cached)" in publish()
        and "cached)" in publish("1", "a:s3cret", "--rebuild")
    )
    for log in (
        publish("2"),
        publish("1", "b:other"),
        publish("1", "a:s3cret", S="set now"),
        publish("2", "a:s3cret", "--network=none"),
    ):
        assert "cached)" not in log and "nothing is new" not in log


def test_a_failure_shows_the_command_and_its_last_output_and_tags_nothing(machine, base, target):
    recipe = machine.recipe(
        base.name,
        {"run": "for i in 1 2 3 4 5 6 7; do echo line $i; done\nexit 7"},
        publish={"to": target.name, "floating": ["latest"]},
    )
    for _ in range(2):
        machine.fails(
            "publish",
            recipe,
            status=1,
            saying=["recipe.yaml:", "status 7: for i in", "output: line 3 | line 4 | line 5 | line 6 | line 7"],
        )
    machine.fails(
        "build", machine.recipe(base.name, {"run": ["absent", "a b"]}), status=1, saying="cannot run absent 'a b'"
    )
    assert not target.tags() and machine.leftovers() == []
    assert [image["tag"] for image in machine.json("images")] == [""]  # the last failure's state


def test_an_interrupt_or_a_kill_ends_the_command(graft, base):
    sleep = Sleep()
    for number, status in [(signal.SIGINT, 130), (signal.SIGKILL, -9)]:
        process = graft.start("build", graft.recipe(base.name, {"run": f"{sleep}"}))
        eventually(sleep.has_started)
        process.send_signal(number)
        assert process.wait(30) == status
        eventually(sleep.is_gone)


def test_compile_gives_checked_hash_bytecode_and_the_same_digest(graft, upstream, python_root, target, buildah):
    base = upstream.repository()
    base.put_image([tar_of_directory(python_root)], compression="zstd", config={"User": "jenkins"})
    sources = {f"p/m{i}.py": f"value = {i} in {{'a', 'b', 'c'}}" for i in range(200)}
    path = wheel(graft.directory, "p", "1", {**sources, "p/__init__.py": "", "p/broken.py": "def"})
    recipe = graft.recipe(
        base.name,
        {"wheel": {"from": path.name, "compile": True, "owner": "jenkins"}},
        publish={"to": target.name, "floating": ["latest"]},
    )
    digest = digest_of(graft.run("publish", recipe))
    members = [
        member for member in layer_members(target.blob(target.manifest()["layers"][-1])) if "__pycache__" in member.name
    ]
    assert len(members) == 202 and {member.uid for member in members} == {1000}
    assert {path.read_bytes()[4] for path in buildah.files(target.name).glob("usr/local/lib/*/*/p/__pycache__/*")} == {
        0b11
    }
    used = "import importlib.machinery as m; m.SourceFileLoader.source_to_code = None; import p.m7; print(p.m7.value)"
    assert buildah.run(target.name, "python3", "-c", used) == "False"
    graft.use_empty_store()
    assert digest_of(graft.run("build", recipe)) == digest
