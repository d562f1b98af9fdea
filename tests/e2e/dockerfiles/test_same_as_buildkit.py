"""Dockerfiles, built by graft and by a current Docker's BuildKit."""

import subprocess

import pytest

from helpers.dockerfiles import files_and_links, push_base, settings, write_context
from helpers.judge import snapshot

CASES = {
    "escape": "ENV A=C:\\x B=`$A",
    "cmd under shell": 'SHELL ["/bin/sh", "-ec"]\nCMD shell text',
    "arg after env": "ARG FROM_BASE=arg\nENV A=env\nARG A=arg\nRUN echo $FROM_BASE $A > /a",
    "lenient forms": "EXPOSE 8080:80\nCOPY [!a].txt /y/\nADD --chmod=600 plain.tar /m\n"
    'USER 1000\nWORKDIR /n\nRUN [ "$FROM_BASE" ] && touch /tmp/a',
    "inherited arg": "ARG A=1\nFROM first\nRUN echo $A > /a",
    "comment after arg": "ARG A=1  # (a comment, with B=2)\nRUN echo $A $B > /a",
    "inherited cmd": 'CMD ["a"]\nFROM first\nENTRYPOINT ["b"]',
    "volume": "VOLUME /srv /absent\nRUN touch /srv/new",
    "user's workdir": "USER jenkins\nWORKDIR /home/jenkins/a\nRUN touch b",
    "odd copies": "COPY absent* /x/\nCOPY ../a.txt /up\nCOPY tree /opt/\n"
    "COPY a.txt /file-link\nCOPY --chown=jenkins a.txt /j",
    "unset or empty": 'ENV EMPTY=\nENV A=${EMPTY:-d} B="${NONE:-a b}"\nEXPOSE 90-92',
    "workdir as typed": "WORKDIR /a//b/\nRUN pwd > here",
    "run documents": """RUN <<EOF
echo "$FROM_BASE" > /a
# a comment
echo b \\
 c >> /a
EOF
RUN cat <<-'ONE' > /b && cat <<TWO > /c
\t$FROM_BASE
\tONE
$FROM_BASE
TWO
RUN <<EOF
#!/bin/sh -e
echo script > /d
EOF
RUN echo $((1<<2)) "<<no" > /e
RUN sh -s one <<"END"
echo $1 > /f
END""",
    "copy documents": """ARG GIVEN
COPY <<EOF /a
"$GIVEN" '${GIVEN}' \\$GIVEN
EOF
COPY --chmod=755 --chown=5 <<-"one" <<two a.txt /d/
\t$GIVEN
one
two""",
    "patterns": "ARG V=a.b.c/d\nENV A=${V#*.} B=${V##*.} C=${V%.*} D=${V%%.*} E=${V/./-} F=${V//./-} G=${V#?}\n"
    "ENV EMPTY=\nENV H=${EMPTY-d} I=${EMPTY+p} J=${NONE-d} K=${V?} L=${V//\\//_}",
    "automatic arguments": "ARG TARGETPLATFORM BUILDARCH TARGETSTAGE\nENV A=$TARGETPLATFORM,$BUILDARCH,$TARGETSTAGE",
    "health": "HEALTHCHECK --interval=1m30s --timeout=0.5s --start-period=2s --retries=4 CMD echo $A\nMAINTAINER a b",
    "health list": 'HEALTHCHECK CMD ["a", "b"]',
    "no health": "HEALTHCHECK CMD a\nHEALTHCHECK NONE",
    "triggers": "ONBUILD RUN <<EOF\necho $A > /a\nEOF\nONBUILD COPY a.txt .\nWORKDIR /w\nENV A=1\n"
    "FROM first AS second\nRUN echo 2 >> /a\nFROM second\nONBUILD ENV B=$A",
    "bind": "RUN --mount=target=/opt/keep cat /opt/keep/tree/sub/b /opt/keep/link > /a && ! touch /opt/keep/x\n"
    "RUN --mount=type=bind,source=private,target=/new/p stat -c %a:%u /new/p > /b\n"
    "WORKDIR /srv\nRUN --mount=src=tree,dst=.,rw touch x && ls -A > /c",
    "bind a stage": "RUN echo 1 > /srv/new\nFROM $BASE\nARG S=srv-link\n"
    "RUN --mount=from=first,src=/$S,target=/i,rw rm /i/old && stat -c %a:%u /i /i/* > /a\n"
    "RUN --mount=from=first,src=/srv/old,target=/f --mount=from=@BASE@,target=/all cat /f /all/etc/base > /b",
    # Unless the cache is locked, BuildKit starts an empty one when it finds the first still held.
    "cache": "RUN --mount=type=cache,target=/c,id=one,uid=5,gid=6,mode=750,sharing=locked echo 1 > /c/a\n"
    "RUN --mount=type=cache,target=/d,id=one,uid=5,gid=6,mode=750,sharing=locked stat -c %a:%u:%g /d /d/a > /a\n"
    "FROM first\nRUN --mount=type=cache,target=/e,from=first,source=/srv,sharing=locked ls /e > /b",
    "tmpfs": "RUN --mount=type=tmpfs,target=/srv,size=1m touch /srv/x && ls /srv > /a && stat -fc %b /srv > /b",
    "no agent": 'RUN --mount=type=ssh echo "<$SSH_AUTH_SOCK>" > /a\nENV SSH_AUTH_SOCK=own\n'
    "RUN --mount=type=ssh echo $SSH_AUTH_SOCK > /b",
    "link": "COPY --link a.txt /srv-link/\nCOPY --link tree /srv\nCOPY --link --chown=5:6 a.txt /opt/sub/deep/a\n"
    "COPY --link a.txt /opt/keep\nADD --link plain.tar /t",
    "modes": "COPY --chmod=u+x,go= a.txt /a\nCOPY --chmod=a=rX tree /t\nCOPY --chmod=700 a.txt /new/deep/",
    "exclude": "COPY --exclude=*.sh --exclude=**/*.pyc tree /t\nADD --exclude=deep logs /l",
    "unpack": "ADD --unpack=false plain.tar /p/",
    "a tar replaces anything": "RUN mkdir -p /t/s/deep && touch /t/d\nADD plain.tar /t",
}


@pytest.fixture(scope="module")
def base(make_base):
    return push_base(make_base)


@pytest.mark.parametrize("name", CASES)
def test_the_files_and_the_config_are_buildkits(graft, name, base, target, buildah, current_daemon):
    graft.run("copy", base.name, "local:given:1")
    graft.run("copy", base.name, "docker-daemon:given:1", env=current_daemon)
    arguments = write_context(graft, name, CASES[name], "given:1")
    graft.run("build", "-t", target.name, "--push", *arguments)
    archive = graft.directory / "theirs.tar"
    flags = ["--network=none", "--provenance=false", "-o", f"type=oci,dest={archive}"]
    subprocess.run(["docker", "buildx", "build", *flags, *arguments], env=current_daemon, check=True)
    theirs = f"{target.name}:theirs"
    subprocess.run(
        ["skopeo", "copy", "--dest-tls-verify=false", f"oci-archive:{archive}", f"docker://{theirs}"], check=True
    )
    assert files_and_links(buildah.files(target.name)) == files_and_links(buildah.files(theirs))
    assert settings(target.config()["config"]) == settings(target.config("theirs")["config"])
    assert target.config().get("author") == target.config("theirs").get("author")


@pytest.mark.parametrize(
    "sources, files",
    [
        ("tree/sub/b a.txt", "a.txt tree/sub/b"),
        ("logs/**/drop.log", "logs/deep/drop.log logs/drop.log"),
        ("./tree/./s*", "sub/b sub/z.pyc"),
        ("--exclude=**/*.pyc tree/sub", "tree/sub/b"),
    ],
)
def test_parents_are_kept(graft, base, sources, files):
    """Docker 28 does not have this flag yet, so these are the results of a later BuildKit."""
    graft.run("build", "-o", "out", *write_context(graft, "", f"FROM scratch\nCOPY --parents {sources} /", base.name))
    assert sorted(path for path, entry in snapshot(graft.directory / "out").items() if entry[3]) == files.split()


def test_an_exclusion_also_holds_for_a_file_that_a_wildcard_matched(graft, base):
    """Docker's reference says so, though BuildKit copies the file."""
    graft.run("build", "-o", "out", *write_context(graft, "", "FROM scratch\nCOPY --exclude=a* *.txt /", base.name))
    assert list(snapshot(graft.directory / "out")) == ["b.txt"]
