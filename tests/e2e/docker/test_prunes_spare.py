"""Docker's commands that remove things must lose nothing that is in use."""

import json
import re
import shutil

from helpers.archives import file, tar
from helpers.machine import eventually


def note(graft, base_name, **keys):
    graft.write("note", "kept")
    return graft.recipe(base_name, {"copy": {"from": "note", "to": "/note"}}, **keys)


def test_containers_keep_their_layers_and_volumes(machine, upstream, make_base, serve):
    proxy = serve(upstream)
    images = {name: proxy.name(make_base(tar(file("name", name)))) for name in ("runs", "ended")}
    for name, image in images.items():
        machine.run("pull", image)
        machine.run("run", "-d", "--network=none", "--name", name, "-v", f"{name}:/data", image, "sleep", "600")
        machine.run("exec", name, "sh", "-c", "echo ' in a volume' > /data/file; echo edited > /edit")
    machine.run("kill", "ended")
    machine.run("volume", "create", "unused")
    machine.run("image", "rm", "-f", *images.values())
    for group in ("image", "builder", "volume"):
        machine.run(group, "prune", "-af")
    machine.fails("volume", "rm", "-f", "ended", status=1, saying="in use")
    proxy.requests.clear()
    machine.run("start", "ended", "runs")
    for name in images:
        assert machine.out("exec", name, "cat", "/name", "/data/file", "/edit") == f"{name} in a volume\nedited"

    machine.run("kill", "ended")
    machine.run("system", "prune", "-af", "--volumes")
    assert machine.out("ps", "-a", "--format", "{{.Names}}") == "runs"
    assert machine.out("exec", "runs", "cat", "/name", "/edit") == "runsedited"
    assert machine.out("volume", "ls", "-q").split() == ["ended", "runs"] and proxy.requests == []

    machine.run("kill", "runs")
    machine.run("system", "prune", "-af")
    machine.run("volume", "prune", "-af")
    assert set(machine.out("system", "df", "--format", "{{.TotalCount}} {{.Size}}").splitlines()) == {"0 0B"}


def test_an_image_that_was_only_run_needs_no_registry_after_a_prune(link, upstream, base, serve):
    proxy = serve(upstream)
    link.out(f"docker run --rm {proxy.name(base)} true")
    proxy.requests.clear()
    link.out("docker system prune -f && docker builder prune -af")
    assert link.out(f"docker run --rm {proxy.name(base)} cat /etc/base") == "from the base"
    assert proxy.requests == []


def test_a_built_image_outlasts_its_base(graft, link, base, target, buildah):
    link.out(f"docker pull {base.name} && docker tag {base.name} base")
    graft.run("build", note(graft, "local:base"), "-t", target.name)
    link.out(f"docker rmi base {base.name} && docker system prune -f && docker push {target.name}")
    assert buildah.run(target.name, "cat", "/etc/base", "/note") == "from the basekept"


def test_a_stage_and_a_new_build_are_neither_dangling_nor_old(graft, link, base):
    graft.run("build", graft.recipe(base.name), "-t", "new")
    graft.run("publish", note(graft, base.name, checks=[{"name": "c", "run": "cat /note"}]), "--stage")
    assert link.out("docker images -qf dangling=true") == ""
    link.out("docker system prune -f && docker image prune -af --filter until=1h")
    graft.run("check", "graft-results/stage.json")
    assert graft.log("c") == "kept" and link.out("docker images -q new")


def test_a_commit_without_a_name_is_dangling(link, base):
    image = link.out(f"docker run --name edited {base.name} touch /made && docker commit edited")
    assert link.out(f"docker run --rm {image} ls /made") == "/made"
    assert f"deleted: {image}" in link.out("docker image prune -f")


def test_a_running_check_keeps_its_image_and_its_volume(graft, link, base):
    check = {
        "name": "c",
        "run": "echo ! > /data/began; until test -e /data/go; do sleep 0.05; done; cat /note /data/began",
    }
    volume = graft.store / "volumes/data/_data"
    job = graft.start("publish", note(graft, base.name, container={"options": "-v data:/data"}, checks=[check]))
    try:
        eventually((volume / "began").exists)
        link.out("docker system prune -af --volumes && docker volume prune -af")
        assert "its volumes stay" in link.last_stderr
        graft.fails("volume", "rm", "data", saying="in use", status=1)
        (volume / "go").touch()
        assert job.wait(60) == 0, job.stderr.read()
    finally:
        job.kill()
    assert graft.log("c") == "kept!\n"
    assert json.loads(link.out("docker inspect app"))[0]["RepoTags"] == ["app:latest"]


def test_only_a_prune_of_builds_takes_their_cache_mounts(graft, link, base):
    (link.directory / "Dockerfile").write_text(f"FROM {base.name}\nRUN --mount=type=cache,target=/c touch /c/object\n")
    link.out("docker build -t app . && docker image prune -af")
    assert list(graft.store.glob("caches/**/object"))
    link.out("docker builder prune -f")
    assert not list(graft.store.glob("caches/**/object"))


def test_after_a_prune_of_builds_a_command_runs_again(link, base):
    (link.directory / "Dockerfile").write_text(f"FROM {base.name}\nRUN cat /proc/sys/kernel/random/uuid > /u")
    first = link.out("docker build -qt app .")
    assert link.out("docker builder prune -f --filter until=1h >&2; docker build -qt app .") == first
    assert link.out("docker builder prune -af >&2; docker build -qt app .") != first


def test_an_image_that_the_first_release_stored_is_as_old_as_its_last_use(graft, link, base):
    graft.run("copy", base.name, "local:app")
    catalog = graft.store / "images.json"
    text, count = re.subn(r'"added": ?\d+,', "", catalog.read_text())
    catalog.write_text(text)
    link.out("docker image prune -af --filter until=1h")
    assert count == 1 and link.out("docker images -q app")


def test_a_container_that_is_being_started_outlasts_a_prune(graft, link, base):
    link.out(f"docker run -d --name c --network=none {base.name} sleep 600 && docker kill c && docker wait c")
    script = f'#!/bin/sh\ntouch {graft.directory}/starting; sleep 0.5; exec {shutil.which("runc")} "$@"'
    (slow := graft.write("slow/runc", script)).chmod(0o755)
    start = graft.start("start", "c", env={"PATH": f"{slow.parent}:{graft.env['PATH']}"})
    eventually((graft.directory / "starting").exists)
    link.out("docker container prune -f")
    start.communicate()
    assert link.out("docker ps --format '{{.Names}}'; docker rm -f c >&2").strip() == "c"


def test_a_commit_leaves_out_a_label_that_looks_secret(link, base):
    link.out(f"docker run --name c --network=none -l token=ghp_{'a' * 36} -l team=a {base.name} true")
    labels = link.out("docker commit c app >&2; docker image inspect -f '{{json .Config.Labels}}' app")
    assert "ghp_" not in labels and '"team":"a"' in labels
