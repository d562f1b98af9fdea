"""What graft does with a Dockerfile beyond giving the right image: other builders judge that."""

import json
import shutil
import threading

import pytest

from helpers.archives import directory, file, tar
from helpers.git import commit
from helpers.graft import digest_of
from helpers.host import Sleep
from helpers.server import Reply


@pytest.mark.parametrize(
    "line, saying",
    [
        ("HEALTHCHECK true", "NONE, or CMD"),
        ("HEALTHCHECK --interval=3 CMD true", "not a time"),
        ("ONBUILD FROM a", "cannot follow ONBUILD"),
        ("CPY a b", "did you mean 'COPY'?"),
        ("COPY --link=maybe a b", "maybe"),
        ("COPY --chmod=u+q a b", "u+q"),
        ("RUN --mount=type=volume,target=/c true", "not a type of mount"),
        ("RUN --mount=type=cache true", "needs a target"),
        ("RUN --device=amd.com/gpu true", "RUN --device"),
        ("RUN --security=insecure true", "--security"),
        ("ADD --from=a b c", "ADD --from"),
        ("COPY https://files.test/a /a", "use ADD"),
        ("ADD --checksum=sha256:12 a b", "--checksum"),
        ("RUN cat <<END > /a\ntext\n END", "no line ends the here-document END"),
        ('ENV A="b', "missing"),
        ("ENV A=${B^^}", "cannot expand"),
        ("ENV A=1 B", "NAME=VALUE"),
        ("COPY a", "a destination"),
        ("SHELL bash", "JSON list"),
        ('CMD ["a"] # why', "a line of its own"),
        ("CMD [1]", "only strings"),
        ("RUN --network=bridge a", "bridge"),
        ("RUN --mount=type=secret,id=a,size=1 a", "size"),
        ("WORKDIR", "nothing follows"),
        ("FROM a b", "IMAGE AS NAME"),
        ("FROM a AS FIRST", "two stages"),
    ],
)
def test_what_graft_lacks_is_refused_with_its_line_before_any_work(graft, upstream, base, serve, line, saying):
    proxy = serve(upstream)
    graft.write("Dockerfile", f"FROM {proxy.name(base)} AS first\nRUN true \\\n && true\n{line}\n")
    graft.fails("build", ".", saying=["Dockerfile:4: ", saying])
    assert proxy.requests == []


def test_all_refusals_come_at_once(graft):
    lines = ["FROM scratch", "RUN --security=insecure <<END", "text", "END", "LABEL a=b", "CPY a b", "COPY --new a b"]
    graft.write("Dockerfile", "\n".join(lines))
    graft.fails("build", ".", saying=["3 lines", "Dockerfile:2: ", "Dockerfile:6: ", "Dockerfile:7: "])


@pytest.mark.parametrize(
    "text, flags, saying",
    [
        ("COPY absent /", [], ["Dockerfile:3", "there is no absent"]),
        ("COPY ignored /", [], ".dockerignore"),
        ("COPY out /", [], "there is no out"),
        ("COPY --from=0 a /", [], "not an earlier stage"),
        ("RUN --mount=source=absent,target=/a true", [], "there is no absent"),
        ("RUN --mount=type=ssh,required true", [], "--ssh default"),
        ("", ["--ssh", "default"], "ssh-agent"),
        ("", ["--cache-to", "type=gha"], "type=gha"),
        ("", ["--cache-to", "type=registry,ref=127.0.0.1:1/c,compression=zstd"], "compression"),
        ("", ["-o", "type=tar,dest=a"], "type=tar"),
        ("", ["-o", "app:v1"], "type=local,dest=app:v1"),
        ("", ["--pull=never"], "--pull=never"),
        ("", ["--progress", "rawjson"], "rawjson"),
        ("", ["--provenance", "true"], "graft publish"),
        ("", ["--build-context", "a"], "NAME=SOURCE"),
        ("EXPOSE http", [], "not a port"),
        ("COPY a Dockerfile /new", [], "end it with a slash"),
        ('ENV A="${NEEDED:?see the manual}"', [], "see the manual"),
        ("FROM $UNSET", [], "$UNSET is empty"),
        ("FROM scratch AS last", ["--target", "lats"], "did you mean 'last'?"),
        ("", ["--network", "bridge"], "--network=bridge"),
        ("", ["--set", "a=b"], "--build-arg"),
        ("", ["--secret", "id=a,env=UNSET"], "is not set"),
        ("RUN --mount=type=secret,id=s,required true", [], "--secret id=s"),
        ("ADD cut.tar /", [], "cut.tar"),
        ("", ["-f", "absent"], "absent"),
    ],
)
def test_bad_input_is_named(graft, base, text, flags, saying):
    for name, content in {
        "a": "",
        "ignored": "",
        ".dockerignore": "ignored",
        "cut.tar": tar(file("a", "a" * 9000))[:2000],
    }.items():
        graft.write(f"context/{name}", content)
    (graft.directory / "context/out").symlink_to(graft.write("outside", "of the context"))
    graft.write("context/Dockerfile", f"FROM {base.name}\nLABEL a=b\n{text}\n")
    graft.fails("build", "context", *flags, saying=saying, status=1 if "cut" in text else 2)
    assert graft.json("images") == []


def test_without_run_nothing_is_unpacked_and_no_runtime_is_needed(graft, base, make_base, target, buildah):
    tools = make_base(tar(directory("opt"), file("opt/tool", "tool" * 99999)))
    graft.write("c/a", "a")
    graft.write(
        "c/Dockerfile",
        f"FROM 127.0.0.1:1/never AS unused\nRUN false\nFROM {base.name}\nWORKDIR /w\n"
        f"COPY a .\nCOPY --from={tools.name} /opt /opt\n",
    )
    digest = digest_of(graft.run("build", "c", "-t", target.name, "--push", env={"PATH": "/nowhere"}))
    assert (
        not (graft.store / "trees").exists() and (buildah.files(target.name) / "opt/tool").read_text() == "tool" * 99999
    )
    graft.use_empty_store()
    assert graft.run("build", "c").stdout == f"c@{digest}\n" and not (graft.store / "trees").exists()
    graft.fails(
        "build",
        "c",
        "--target",
        "unused",
        "-f",
        graft.write("other", f"FROM {base.name} AS unused\nRUN true"),
        env={"PATH": "/nowhere"},
        status=1,
        saying="runc",
    )


def test_an_export_is_no_part_of_its_own_context(graft):
    graft.write("c/Dockerfile", "FROM scratch\nCOPY . /\n")
    assert graft.out("build", "c", "-o", "docker-archive:c/out.tar") == graft.out(
        "build", "c", "-o", "docker-archive:c/out.tar"
    )


def test_stages_run_side_by_side_and_one_failure_ends_all(graft, base, serve):
    server, both = serve(), threading.Barrier(2)
    server.rules.append(lambda _: Reply(200, body=b"met %d\n" % both.wait(30)))
    stages = (
        "FROM {0} AS a\nRUN {1}\nFROM {0} AS b\nRUN {2}\nFROM scratch\n"
        "COPY --from=a /etc/base /a\nCOPY --from=b /etc/base /b\n"
    )
    graft.write("Dockerfile", stages.format(base.name, *[f"wget -qO- http://{server.host}/"] * 2))
    assert {"[a] met", "[b] met"} <= {line[:7] for line in graft.run("build", ".").stderr.splitlines()}
    graft.write("Dockerfile", stages.format(base.name, "sleep 600", "exit 3"))
    graft.fails("build", ".", status=1, saying=["Dockerfile:4", "status 3"])


def test_a_failure_ends_a_stage_whose_command_is_just_being_started(graft, base):
    """This runc takes a second to return from starting a `sleep`, and the other stage fails meanwhile."""
    slow = 'case "$*" in *" exec "*) grep -q sleep "$(echo "$*" | sed "s/.*--process //; s/ .*//")" && wait=1; esac'
    runc = graft.write("bin/runc", f'#!/bin/sh\n{slow}\n{shutil.which("runc")} "$@" && sleep ${{wait:-0}}\n')
    runc.chmod(0o755)
    sleep = Sleep()
    stages = f"FROM {base.name} AS a\nRUN {sleep}\nFROM {base.name}\nRUN exit 3\nCOPY --from=a /etc/base /a\n"
    graft.write("Dockerfile", stages)
    graft.fails(
        "build", ".", env={"PATH": f"{runc.parent}:{graft.env['PATH']}"}, status=1, saying="status 3", timeout=60
    )
    assert sleep.is_gone()


def test_arguments_secrets_and_local_names_work_as_in_docker(graft, base):
    graft.write(
        "first/Dockerfile",
        f"FROM {base.name}\nARG A\nRUN --mount=type=secret,id=T,env=V echo $A ${{#V}} $http_proxy > /a; echo $V\n",
    )
    flags = ["--build-arg", "A", "--build-arg", "B=1", "--secret", "id=T", "-t", "127.0.0.1:1/first:ci"]
    done = graft.run("build", "first", *flags, "--build-arg", "http_proxy=p", env={"A": "a", "T": "s3cret"})
    assert "takes B" in done.stderr and "***" in done.stderr and "s3cret" not in done.stderr
    assert (
        graft.run("build", "first", *flags, "--build-arg", "http_proxy=q", env={"A": "a", "T": "other"}).stdout
        == done.stdout
    )
    graft.write(
        "second/Dockerfile",
        "FROM 127.0.0.1:1/first:ci\nRUN --mount=type=secret,id=T busybox wc -c < /run/secrets/T >> /a\n",
    )
    log = graft.run("build", "second", "--secret", "id=T,env=X", env={"X": "on purpose"}).stderr
    assert "using the local image" in log
    assert graft.out("run", "--rm", "second", "cat", "/a") == "a 6 p\n10"


def test_a_dockerfile_as_a_base_is_pinned_checked_and_tagged(graft, make_base, target, buildah):
    base, tools = make_base(tar(file("base", "1"))), make_base(tar(file("tool", "1")))
    head = commit(
        graft.directory / "repo",
        {
            "note": "n",
            "docker/d": f"ARG BASE={base.name}\nFROM $BASE AS wanted\nARG COMMIT\nRUN echo $COMMIT > /commit\n"
            f"COPY note /\nCOPY --from={tools.name} /tool /\nFROM scratch\n",
        },
    )
    recipe = graft.recipe(
        {
            "dockerfile": "${{ inputs.r.tree }}/docker/d",
            "context": "${{ inputs.r.tree }}",
            "target": "wanted",
            "args": {"COMMIT": "${{ inputs.r.commit }}", "BASE": ""},
        },
        {"symlink": {"path": "/link", "target": "commit"}},
        inputs={"r": {"git": {"url": "repo"}}},
        checks=[{"name": "c", "run": "cat /link /note /base /tool"}],
        publish={"to": target.name, "tags": ["${{ inputs.r.short }}"]},
    )
    lock = graft.json("resolve", recipe, "-o", "lock.json")
    assert [image["digest"] for image in lock["dockerfile"]["images"]] == [
        base.tags()["latest"],
        tools.tags()["latest"],
    ]
    assert lock["base"] == lock["dockerfile"]["images"][0]
    for repository in (base, tools):
        repository.put_image([])
    commit(graft.directory / "repo", {"note": "newer"})
    graft.run("publish", recipe, "--lock", "lock.json", umask=0o077)
    assert graft.log("c") == f"{head}\nn11" and list(target.tags()) == [head[:7]]
    assert (buildah.files(f"{target.name}:{head[:7]}") / "note").stat().st_mode & 0o777 == 0o644
    assert str(graft.directory) not in json.dumps(target.config(head[:7]))
    graft.use_empty_store()
    assert graft.json("publish", recipe, "--lock", "lock.json")["unchanged"]


def test_a_lock_does_not_fit_a_changed_dockerfile_or_context(graft, base):
    recipe = graft.recipe({"dockerfile": "c/Dockerfile"})
    for name, changed in [("a", "2"), ("Dockerfile", f"FROM {base.name}\nCOPY a /b")]:
        graft.write("c/Dockerfile", f"FROM {base.name}\nCOPY a /a")
        graft.write("c/a", "1")
        graft.run("resolve", recipe, "-o", "lock.json")
        graft.write("c/unused", name)
        graft.run("build", recipe, "--lock", "lock.json")
        graft.write(f"c/{name}", changed)
        graft.fails("build", recipe, "--lock", "lock.json", saying="have changed")
