"""What `RUN --mount` does from one build to the next, and without root."""

import os
import subprocess
import threading

import pytest

from helpers.archives import file, program_layer, tar
from helpers.machine import eventually
from helpers.server import Reply


def build_and_read(graft, path, *flags):
    graft.run("build", "c", *flags)
    return graft.out("run", "--rm", "--network=none", "local:c", "cat", path)


def test_every_kind_works_under_every_mapping_and_leaves_no_trace(machine, base, buildah, target):
    machine.write("c/src/a", "context")
    machine.write(
        "c/Dockerfile",
        f"""FROM {base.name} AS wheels
RUN mkdir /out && echo stage > /out/w
FROM {base.name}
RUN --mount=source=src,target=/m/context,rw --mount=from=wheels,source=/out,target=/m/stage \\
    --mount=type=cache,target=/m/cache --mount=type=tmpfs,target=/m/tmp <<END
#!/bin/sh -e
touch /m/context/new /m/cache/new /m/tmp/new
cat /m/stage/w /m/context/a > /seen
END
""",
    )
    machine.run("build", "c", "-t", target.name, "--push")
    files = buildah.files(target.name)
    assert (files / "seen").read_text() == "stage\ncontext"
    assert {path.name for path in files.iterdir()} == {"bin", "etc", "tmp", "seen"}
    assert os.listdir(machine.directory / "c/src") == ["a"] and machine.leftovers() == []


def test_a_command_runs_again_only_if_what_it_mounts_has_changed(graft, base):
    graft.write(
        "c/Dockerfile",
        f"FROM {base.name} AS first\nARG V\nRUN echo $V > /v\nFROM {base.name}\n"
        "RUN --mount=source=used,target=/u --mount=from=first,target=/f cat /u /f/v /proc/sys/kernel/random/uuid > /a",
    )
    graft.write("c/used", "1")
    first = build_and_read(graft, "/a", "--build-arg=V=a")
    graft.write("c/unused", "")
    assert first.startswith("1a") and build_and_read(graft, "/a", "--build-arg=V=a") == first
    graft.write("c/used", "2")
    assert build_and_read(graft, "/a", "--build-arg=V=a").startswith("2a")
    assert build_and_read(graft, "/a", "--build-arg=V=b").startswith("2b")


def test_a_cache_outlasts_builds_even_failed_ones_and_no_cache_leaves_it_alone(graft, base):
    graft.write(
        "c/Dockerfile",
        f"FROM {base.name}\nARG V\n"
        "RUN --mount=type=cache,target=/c echo -n $V >> /c/log && cat /c/log > /a && test $V != x",
    )
    assert build_and_read(graft, "/a", "--build-arg=V=1") == "1"
    graft.run("build", "c", "--build-arg=V=x", status=1)
    assert build_and_read(graft, "/a", "--build-arg=V=2", "--no-cache") == "2"
    assert build_and_read(graft, "/a", "--build-arg=V=3") == "1x3"
    graft.run("builder", "prune", "-af")
    assert build_and_read(graft, "/a", "--build-arg=V=4") == "4"


def test_two_stages_take_turns_at_a_locked_cache(graft, base):
    command = "RUN --mount=type=cache,target=/c,sharing=locked mkdir /c/busy && sleep 0.3 && rm -r /c/busy && touch /"
    graft.write(
        "c/Dockerfile", f"FROM {base.name} AS a\n{command}a\nFROM {base.name}\n{command}b\nCOPY --from=a /a /a\n"
    )
    assert build_and_read(graft, "/a") == ""


@pytest.mark.parametrize("source", ["COPY Makefile in ./\nRUN", "RUN --mount=target=/w"])
def test_make_sees_a_changed_source_beside_its_cached_output(graft, make_base, source):
    base = make_base(program_layer("/usr/bin/make"))
    graft.write("c/Makefile", "/c/out: in\n\tcat in > /c/out\n")
    graft.write(
        "c/Dockerfile",
        f"FROM {base.name}\nWORKDIR /w\n{source} --mount=type=cache,target=/c make && cat /c/out > /a",
    )
    for text in ("old", "new"):
        graft.write("c/in", text)
        assert build_and_read(graft, "/a") == text


def test_what_an_overlapping_build_left_in_a_cache_is_older_than_any_source(graft, base, serve):
    server, go_on = serve(), threading.Event()
    server.rules.append(lambda request: (request.path != "/first" or go_on.wait(60)) and Reply(200))
    command = (
        f"wget -qO- http://{server.host}/$(cat /in) && (test /c/out -nt /in || cat /in > /c/out) && cat /c/out > /a"
    )
    for name, text in [("other", "first"), ("c", "second")]:
        graft.write(f"{name}/in", text)
        graft.write(
            f"{name}/Dockerfile", f"FROM {base.name}\nCOPY in /\nARG N\nRUN --mount=type=cache,target=/c {command}"
        )
    graft.write(
        "other/Dockerfile", (graft.directory / "c/Dockerfile").read_text().replace("test /c/out -nt /in", "false")
    )
    first = graft.start("build", "other")
    eventually(lambda: server.seen("GET", "/first"))
    graft.run("build", "c")
    go_on.set()
    first.communicate()
    assert first.returncode == 0 and build_and_read(graft, "/a", "--build-arg=N=2") == "second"


def test_a_seeded_cache_outlasts_a_change_to_another_mount(graft, base):
    mounts = "--mount=type=cache,target=/c,from=seed,source=/etc --mount=source=x,target=/x"
    graft.write(
        "c/Dockerfile", f"FROM {base.name} AS seed\nFROM seed\nRUN {mounts} cat /x >> /c/base && cat /c/base > /a"
    )
    for text, seen in [("1", "from the base1"), ("2", "from the base12")]:
        graft.write("c/x", text)
        assert build_and_read(graft, "/a") == seen


@pytest.fixture
def agent(graft):
    """A real SSH agent's socket. The agent has one key."""
    socket = graft.directory / "agent"
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "the-key", "-f", graft.directory / "key"], check=True
    )
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL) as process:
        try:
            eventually(
                lambda: subprocess.run(["ssh-add", graft.directory / "key"], env={"SSH_AUTH_SOCK": socket}).returncode
                == 0
            )
            yield socket
        finally:
            process.kill()


def test_any_user_of_the_image_can_be_given_an_agent(graft, make_base, agent):
    base = make_base(program_layer("/usr/bin/ssh-add"), tar(file("tmp/keys", mode=0o666)))
    graft.write(
        "c/Dockerfile",
        f"""FROM {base.name}
RUN --mount=type=ssh ssh-add -l >> /tmp/keys
USER jenkins
RUN --mount=type=ssh,id=other,uid=1000 ssh-add -l >> /tmp/keys
RUN --mount=type=ssh ! ssh-add -l
RUN test -z "$SSH_AUTH_SOCK" -a ! -e /run/buildkit
""",
    )
    graft.env["SSH_AUTH_SOCK"] = str(agent)
    assert build_and_read(graft, "/tmp/keys", "--ssh=default", f"--ssh=other={agent}").count("the-key") == 2
