"""The local store, layouts, and the command line's conventions."""

import hashlib
import os
import pty
import subprocess
import time

import pytest

from helpers.archives import wheel
from helpers.graft import digest_of
from helpers.server import Once


def note(graft, base_name, text="one", **keys):
    graft.write("note", text)
    return graft.recipe(base_name, {"copy": {"from": "note", "to": "/note"}}, **keys)


def listed(graft):
    return [(image["name"], image["tag"], image["digest"]) for image in graft.json("images")]


def test_a_built_image_can_be_checked_extended_and_pushed(graft, base, target, buildah):
    name = graft.run("build", note(graft, base.name, checks=[{"name": "c", "run": "cat /note"}])).stdout.strip()
    assert name.startswith("app@sha256:")
    result = graft.run("check", name, "--recipe", "recipe.yaml", "--results", "elsewhere")
    assert "using the local image" in result.stderr and result.stdout.split() == ["passed", "c"]
    assert (graft.directory / "elsewhere/logs/c.log").read_text() == "one"

    graft.run("build", graft.recipe("local:app", {"symlink": {"path": "/link", "target": "note"}}), "-t", "derived:v2")
    graft.run("rmi", "app")
    graft.run("copy", "local:derived:v2", target.name)
    assert buildah.run(target.name, "cat", "/etc/base", "/link") == "from the baseone"


def test_a_local_name_wins_unless_pull_or_in_a_recipe_or_copy(graft, base):
    local = digest_of(graft.run("build", note(graft, base.name), "-t", base.name))
    remote = base.tags()["latest"]
    assert graft.json("inspect", base.name)["digest"] == local
    assert graft.json("inspect", base.name, "--pull")["digest"] == remote
    assert graft.json("resolve", "recipe.yaml")["base"]["digest"] == remote
    assert graft.json("copy", base.name, "oci:layout")["digest"] == remote


def test_a_copy_in_the_store_needs_no_registry(graft, upstream, base, serve):
    proxy = serve(upstream)
    graft.run("copy", proxy.name(base), "local:base")
    proxy.requests.clear()
    graft.run("publish", note(graft, "local:base", checks=[{"name": "c", "run": "cat /etc/base"}]))
    assert proxy.requests == []
    assert [(name, tag) for name, tag, _ in listed(graft)] == [("app", "latest"), ("base", "latest")]


def test_rmi_frees_only_what_no_other_name_needs(graft, base):
    first = digest_of(graft.run("build", note(graft, base.name, "one"), "-t", "a", "-t", "b:v1"))
    second = digest_of(graft.run("build", note(graft, base.name, "two"), "-t", "a"))
    assert listed(graft) == [("a", "latest", second), ("a", "", first), ("b", "v1", first)]
    assert graft.run("images").stdout.splitlines()[2].split()[:2] == ["a", "<none>"]
    graft.fails("rmi", "a", "absent", saying="no image absent")
    graft.run("rmi", f"a@{first}", "local:a")
    graft.run("copy", "local:b:v1", "oci:layout")
    assert graft.json("rmi", "b:v1") == [{"name": "b", "tag": "v1", "digest": first}]
    assert listed(graft) == [] and os.listdir(graft.store / "blobs/sha256") == []
    graft.fails("rmi", "b:v1", saying="no image b:v1")


def test_layouts_work_with_skopeo_in_both_directions(graft, base, target):
    subprocess.run(
        [
            "skopeo",
            "copy",
            "--quiet",
            "--src-tls-verify=false",
            f"docker://{base.name}",
            f"oci:{graft.directory}/layout:base",
        ],
        check=True,
    )
    digest = digest_of(graft.run("build", note(graft, "oci:layout:base"), "-o", "oci:layout:new"))
    for tag in ("base", "new"):
        subprocess.run(
            [
                "skopeo",
                "copy",
                "--quiet",
                "--dest-tls-verify=false",
                f"oci:{graft.directory}/layout:{tag}",
                f"docker://{target.name}:{tag}",
            ],
            check=True,
        )
    assert target.tags()["new"] == digest
    assert graft.json("inspect", f"oci:layout@{digest}")["digest"] == digest
    graft.run("copy", "local:app", f"{target.name}:borrowed", cwd="/")
    graft.fails("inspect", "oci:absent", saying="not found")


def test_resolve_pins_inputs_and_downloads_no_layer(graft, upstream, base, serve):
    proxy = serve(upstream)
    path = wheel(graft.directory, "p", "1", {})
    lock = graft.json("resolve", graft.recipe(proxy.name(base), {"wheel": "*.whl"}))
    assert lock["base"]["image"] == f"{proxy.name(base)}@{base.tags()['latest']}"
    assert lock["steps"] == [
        {
            "step": "wheel",
            "pins": [
                {
                    "file": path.name,
                    "size": path.stat().st_size,
                    "sha256": hashlib.sha256(path.read_bytes()).hexdigest(),
                }
            ],
        }
    ]
    assert not any(proxy.seen("GET", digest) for digest in base.layer_digests())


def test_a_file_that_changes_during_the_build_fails_it(graft, upstream, base, serve):
    proxy = serve(upstream)
    proxy.rules.append(Once(lambda r: base.layer_digests()[0] in r.path, lambda _: graft.write("note", "two") and None))
    graft.fails("build", note(graft, proxy.name(base), "one"), status=1, saying="changed during the build")


def test_several_processes_share_a_store(graft, base):
    recipe = note(graft, base.name, checks=[{"name": "c", "run": "cat /note"}])
    processes = [graft.start("publish", recipe, "-t", f"t{i}", "--results", f"r{i}") for i in range(4)]
    outputs = [process.communicate(timeout=60) for process in processes]
    assert [process.returncode for process in processes] == [0] * 4, outputs
    assert [tag for _, tag, _ in listed(graft)] == ["t0", "t1", "t2", "t3"]


def test_what_a_killed_process_left_is_cleared(graft):
    graft.run("images")
    leftover = graft.write("store1/tmp/.tmp-0123/half", "")
    graft.run("images")
    assert not leftover.exists()


def test_a_store_of_another_format_is_left_alone(graft):
    graft.write("store1/format", "2\n")
    graft.fails("images", status=1, saying=["format 2", "newer graft"])
    assert os.listdir(graft.store) == ["format"]


@pytest.mark.parametrize(
    "arguments, saying",
    [
        (["pubish"], "did you mean 'publish'?"),
        (["frobnicate"], "'graft --help' lists the commands"),
        (["image", "prnue"], ["unknown command 'image prnue'", "did you mean 'prune'?"]),
        (["system", "frobnicate"], "use one of: df, info, prune"),
        (["publish", "r.yaml", "--staged"], ["--staged", "graft publish --help"]),
        (["publish", "pytorch-nighty"], "did you mean 'pytorch-nightly'?"),
        (["publish", "some/where"], "not a recipe"),
        (["publish", "absent.yaml"], "absent.yaml"),
        (["copy", "docker-archive:a.tar", "oci:b"], "a.tar"),
        (["inspect", "localhost:1/a@sha256:12"], "not a digest"),
        (["login", "localhost:1"], "-u"),
        (["login", "me:hunter2@localhost:1"], "error: a registry's address cannot hold a login\n"),
        (["publish", "r.yaml", "--results", ""], "not a directory"),
    ],
    ids=str,
)
def test_bad_usage_exits_2(graft, arguments, saying):
    graft.fails(*arguments, saying=saying)


def test_help_takes_a_command_or_a_group(graft):
    assert "Usage: graft run " in graft.out("help", "run")
    assert "Usage: graft image ls " in graft.out("help", "image", "ls")
    assert graft.out("help", "volume") == graft.out("volume") == graft.out("volume", "--help")


def test_with_json_an_error_is_a_document_too(graft):
    assert graft.json("inspect", "local:absent", status=2)["error"]["kind"] == "not-found"


@pytest.mark.parametrize("terminal", [True, False])
def test_bars_are_drawn_on_a_terminal_only(graft, base, hub, target, serve, terminal):
    proxy = serve(hub)
    proxy.rules.append(Once(lambda r: r.method == "PUT", lambda _: time.sleep(0.5)))
    reader, writer = pty.openpty() if terminal else os.pipe()
    graft.run("copy", base.name, proxy.name(target), stderr=writer, env={"TERM": "xterm"})
    shown = os.read(reader, 1 << 16).decode()
    os.close(reader)
    os.close(writer)
    assert " uploaded" in shown
    assert ("upload layers  " in shown) == ("\x1b[" in shown) == terminal
