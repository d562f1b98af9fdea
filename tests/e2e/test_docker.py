"""`docker-archive:` and `docker-daemon:`, with a real Docker daemon as the judge."""

import gzip
import json
import shlex

from helpers.archives import file, symlink, tar
from helpers.graft import digest_of
from helpers.registry import ARCHITECTURE, sha256


def note(graft, base, text, **keys):
    graft.write("note", text)
    return graft.recipe(base, {"copy": {"from": "note", "to": "/note"}}, **keys)


def test_docker_loads_and_runs_an_archive(graft, base, docker):
    digest = digest_of(
        graft.run("build", note(graft, base.name, "archived"), "-t", "team/app:1", "-o", "docker-archive:app.tar")
    )
    assert docker("load", "-i", "app.tar").endswith("team/app:1")
    assert docker("run", "--rm", "--network=none", "team/app:1", "cat", "/note") == "archived"
    graft.use_empty_store()
    assert digest_of(graft.run("copy", "docker-archive:app.tar", "local:back")) == digest


def test_images_go_to_the_daemon_and_come_from_it(graft, base, docker, target, buildah):
    graft.run("copy", base.name, "docker-daemon:given:1")
    docker("run", "--name", "edited", "--network=none", "given:1", "sh", "-c", "echo docker > /made; rm /etc/base")
    docker("commit", "edited", "changed")
    graft.use_empty_store()
    assert graft.out("run", "--rm", "docker-daemon:changed", "cat", "/made") == "docker"
    graft.run(
        "publish", note(graft, "docker-daemon:changed", "ours", publish={"to": target.name, "floating": ["latest"]})
    )
    root = buildah.files(target.name)
    assert [(root / name).exists() for name in ("made", "note", "etc/base")] == [True, True, False]
    graft.fails("inspect", "docker-daemon:absent", status=1, saying=["docker save", "absent"])
    graft.fails(
        "copy",
        base.name,
        "docker-daemon:a",
        env={"DOCKER_HOST": f"unix://{graft.directory}/none"},
        status=1,
        saying="docker load",
    )
    graft.fails("publish", graft.recipe("scratch", publish={"to": "docker-daemon:a"}), saying="graft build -o")


def test_repro_hands_over_a_line_that_works(graft, base, docker):
    recipe = note(
        graft, base.name, "handed", container={"options": "--shm-size=1g --network none", "env": {"A": "it's $x"}}
    )
    line = graft.out(
        "repro", recipe, "--docker", "--rm", "-e", "B=b", "--", "sh", "-c", 'echo "$A $B $(cat /note)"; df /dev/shm'
    )
    seen = docker(*shlex.split(line)[1:])
    assert line.startswith("docker run ") and seen.startswith("it's $x b handed") and "1048576" in seen


def test_the_line_for_docker_extends_a_path(graft, base, docker):
    cell = {"name": "c", "run": "true", "env": {"PATH": "/cell:$PATH"}}
    recipe = graft.recipe(
        base.name, container={"options": "--network none", "env": {"PATH": "$PATH:/all"}}, checks=[cell]
    )
    repro, show = ["repro", recipe, "--cell", "c", "--rm"], ["--", "sh", "-c", "echo $PATH"]
    seen = docker(*shlex.split(graft.out(*repro, "--docker", *show))[1:])
    assert seen == graft.out(*repro, *show) and seen.startswith("/cell:/") and seen.endswith("bin:/all")


def legacy_archive(*names):
    """As old Dockers write it: plain layers, of which a repeated one is a link."""
    layer = tar(file("a", "x"))
    config = json.dumps(
        {"architecture": ARCHITECTURE, "os": "linux", "rootfs": {"type": "layers", "diff_ids": [sha256(layer)] * 2}}
    )
    return tar(
        file("1/layer.tar", layer),
        symlink("2/layer.tar", "../1/layer.tar"),
        file("c.json", config),
        file(
            "manifest.json",
            json.dumps(
                [{"Config": "c.json", "RepoTags": [name], "Layers": ["1/layer.tar", "2/layer.tar"]} for name in names]
            ),
        ),
    )


def test_an_old_or_compressed_archive_is_read_and_a_bad_one_refused(graft):
    graft.write("one.tgz", gzip.compress(legacy_archive("a:1")))
    assert len(graft.json("inspect", "docker-archive:one.tgz")["layers"]) == 2
    graft.write("two.tar", legacy_archive("a:1", "b:latest"))
    graft.fails("inspect", "docker-archive:two.tar", saying="a:1, b:latest")
    graft.run("inspect", "docker-archive:two.tar:b")
    graft.write("files.tar", tar(file("etc/passwd")))
    graft.fails("inspect", "docker-archive:files.tar", saying=["no manifest.json", "docker export"])
