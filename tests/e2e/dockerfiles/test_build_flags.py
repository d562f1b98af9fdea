"""The flags that workflows give to `docker build`."""

import json
import tarfile

import pytest

from helpers.archives import file, tar
from helpers.git import commit, git_over_http


@pytest.mark.parametrize("command", [["build"], ["buildx", "build"], ["image", "build"]])
def test_the_result_is_named_in_every_way_that_was_asked_for(graft, base, target, command):
    graft.write("c/a", "a")
    flags = ["-q", "--load", "--push", "--label", "a=b=c", "--iidfile", "id", "--metadata-file", "about.json"]
    done = graft.run(*command, *flags, "-t", target.name, "-f", "-", "c", input=f"FROM {base.name}\nCOPY a /\n")
    digest = target.tags()["latest"]
    assert (done.stdout, done.stderr) == (digest + "\n", "") and (graft.directory / "id").read_text() == digest
    about = json.loads((graft.directory / "about.json").read_text())
    assert about["containerimage.digest"] == digest and about["image.name"] == f"{target.name}:latest"
    assert about["containerimage.config.digest"] == target.manifest()["config"]["digest"]
    assert target.config()["config"]["Labels"]["a"] == "b=c"
    assert graft.out("run", "--rm", "--network=none", digest, "cat", "/a") == "a"


def test_a_failed_build_leaves_no_earlier_result(graft, base):
    stale = graft.write("id", "sha256:earlier")
    graft.run("build", "--iidfile", "id", "--progress=plain", "-", input=f"FROM {base.name}\nRUN exit 1", status=1)
    assert not stale.exists()


def test_a_named_context_stands_for_an_image_a_stage_or_files(graft, base, make_base, serve):
    server = serve()
    server.rules.append(git_over_http(graft.directory))
    commit(graft.directory / "repo", {"g": "git "})
    graft.write("other/d", "directory ")
    graft.write("other/ignored", "")
    graft.write("other/.dockerignore", "ignored")
    graft.write(
        "c/Dockerfile",
        "FROM 127.0.0.1:1/never AS tools\nFROM 127.0.0.1:1/base:1\nCOPY --from=tools /t /\nCOPY --from=repo g /\n"
        "RUN --mount=from=files,target=/f test ! -e /f/ignored && cat /t /g /f/d /etc/base > /a\n",
    )
    contexts = {
        "127.0.0.1:1/base:1": f"docker-image://{base.name}",
        "tools": "docker-image://" + make_base(tar(file("t", "image "))).name,
        "repo": f"http://{server.host}/repo.git#main",
        "files": "other",
    }
    graft.run("build", "c", *[f"--build-context={name}={value}" for name, value in contexts.items()])
    assert graft.out("run", "--rm", "--network=none", "local:c", "cat", "/a") == "image git directory from the base"


def test_commands_get_the_limits_and_the_hosts(graft, base):
    text = f"FROM {base.name}\nRUN echo seen $(ulimit -Sn) $(stat -fc %b /dev/shm) $(grep index /etc/hosts)"
    flags = ["--ulimit", "nofile=100:200", "--shm-size", "2m", "--add-host", "index:127.0.0.9"]
    assert "\nseen 100 512 127.0.0.9 index\n" in graft.run("build", *flags, "-", input=text).stderr


def test_every_command_gets_the_soft_limit_although_runc_races_for_it(machine, base):
    text = f"FROM {base.name}\n" + "RUN echo seen $(ulimit -Sn) $(ulimit -Hn)\n" * 40
    said = machine.run("build", "--ulimit", "nofile=100:200", "-", input=text).stderr
    assert said.splitlines().count("seen 100 200") == 40


def test_files_are_exported_beside_what_is_there_and_no_image_is_kept(machine, base):
    machine.write(
        "c/Dockerfile",
        f"FROM {base.name} AS build\nRUN mkdir -p /dist/d && echo w > /dist/d/a.whl && ln -s d/a.whl /dist/l\n"
        "FROM scratch AS export\nCOPY --from=build /dist /\n",
    )
    machine.run("build", "c", "-o", "out")
    out = machine.directory / "out"
    (out / "d/a.whl").write_text("stale")
    (out / "mine").write_text("mine")
    machine.run("build", "c", "--target=export", "--output", "type=local,dest=out")
    assert (out / "l").read_text() + (out / "mine").read_text() == "w\nmine" and (out / "l").is_symlink()
    assert (out / "d/a.whl").stat().st_uid == machine.directory.stat().st_uid and machine.json("images") == []


@pytest.mark.parametrize("flag, values", [("--output", ["one", "two"]), ("--platform", ["linux/amd64", "linux/arm64"])])
def test_what_buildx_would_do_twice_is_not_done_once(graft, flag, values):
    graft.write("Dockerfile", "FROM scratch\nCOPY Dockerfile /")
    graft.fails("buildx", "build", ".", *[f"{flag}={value}" for value in values], saying=[flag, "once"], status=1)


def test_in_dockers_manner_an_image_without_a_name_takes_none(graft, base):
    graft.write("app/Dockerfile", f"FROM {base.name}\nCOPY Dockerfile /")
    graft.run("copy", base.name, "local:app")
    before = graft.out("image", "ls", "-q", "app")
    digest = graft.out("buildx", "build", "-q", "app")
    assert graft.out("image", "ls", "-q", "app") == before
    assert graft.out("image", "ls", "-qf", "dangling=true") == digest[7:19]
    assert graft.out("run", "--rm", "--network=none", digest, "cat", "/etc/base") == "from the base"


@pytest.mark.parametrize("way", ["tag", "build", "build and push"])
@pytest.mark.first_registry
def test_a_pulled_base_is_mounted_and_not_sent_back(graft, hub, serve, way):
    proxy, pulled, target = serve(hub), hub.repository(), hub.repository()
    pulled.put_image([tar(file("a", way))])
    graft.write("c/Dockerfile", f"FROM {proxy.name(pulled)}\nCOPY Dockerfile /")
    graft.run("pull", proxy.name(pulled))
    if way == "tag":
        graft.run("tag", proxy.name(pulled), proxy.name(target))
    else:
        graft.run("build", "c", "-t", proxy.name(target), *(["--push"] if "push" in way else []))
    graft.run("push", proxy.name(target))
    (layer,) = pulled.layer_digests()
    assert target.layer_digests()[0] == layer and not proxy.seen("PUT", layer)


def test_a_directory_that_files_go_to_is_still_in_the_context(graft):
    graft.write("src/a", "a")
    graft.write("Dockerfile", "FROM scratch\nCOPY src/a /b")
    graft.run("build", "-o", "src", ".")
    assert (graft.directory / "src/b").read_text() == "a"


def test_a_result_can_go_through_a_link_to_a_stream(graft):
    (graft.directory / "id").symlink_to("/dev/stderr")
    done = graft.run("build", "-q", "--iidfile", "id", "-", input="FROM scratch\nLABEL a=b")
    assert done.stderr == done.stdout.strip() and (graft.directory / "id").is_symlink()


def test_an_archive_has_every_name(graft):
    graft.run("build", "-t", "a:1", "-t", "b:2", "-o", "type=docker,dest=a.tar", "-", input="FROM scratch\nLABEL a=b")
    with tarfile.open(graft.directory / "a.tar") as archive:
        assert json.load(archive.extractfile("manifest.json"))[0]["RepoTags"] == ["a:1", "b:2"]
