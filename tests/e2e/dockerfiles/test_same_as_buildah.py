"""Dockerfiles, built by graft and by buildah. Where buildah and Docker differ, see test_same_as_buildkit.py."""

import json
import os

import pytest

from helpers.dockerfiles import files_and_links, push_base, settings, write_context

CASES = {
    "run": "RUN echo a > /a && mkdir -p /d/e && ln -s a /l && ln /a /h && mkfifo /p && "
    'chmod 4755 /a\nRUN ["touch", "/b c", "/$HOME"]',
    "continuations": "run echo a \\\n  # a comment\n\n  b \\  \n  'c\\\nd' > /a\n  # another\nRUN echo '#' > /b",
    "escape": "RUN echo a `\n b > /a",
    "deletions": "RUN rm /etc/base && rm -r /srv && mkdir /srv && touch /srv/new\n"
    "RUN rm /srv/new && rm -r /opt/keep && echo f > /opt/keep",
    "arguments": "ARG GIVEN=default\nARG OTHER=${GIVEN}-x\nARG UNSET\nRUN echo $GIVEN $OTHER ${UNSET-unset} > /a",
    "global arguments": 'RUN echo "<$GLOBAL>" > /before\nARG GLOBAL\nRUN echo "$GLOBAL" > /after\nENV KEPT=$GLOBAL',
    "env": 'ENV A=1 B="two  words" C=three\\ words D=\'$A\' E="\\"$FROM_BASE\\"" F=\n'
    'ENV A=2 G=$A PATH="/x:${PATH}" P=${NONE}:y\nRUN echo "$A$B$C$D$E$G" > /a',
    "old env": 'ENV A some  value\nENV B "$A" too\nLABEL old a label',
    "env over arg": "ARG GIVEN\nENV GIVEN=${GIVEN}+env\nRUN echo $GIVEN > /a",
    "defaults": "ENV SET=s EMPTY=\nENV A=${SET:-d} B=${EMPTY:-d} C=${NONE:-${SET}x} "
    "D=${SET:+p} E=${NONE:+p} F=\\${SET} G=$ H=a$SET.b",
    "labels": 'ARG GIVEN\nLABEL a="$GIVEN" "b c"=d \\\n e.f="line\\\n two" base=replaced',
    "commands": 'CMD ["a", "$b"]\nENTRYPOINT echo $HOME',
    "entrypoint": 'ENTRYPOINT ["cat"]',
    "shell": 'SHELL ["/bin/sh", "-c", "echo \\"$0\\" > /said"]\nRUN not run',
    "ports": "ENV P=8000\nEXPOSE $P 53/udp\nEXPOSE 80/tcp\nSTOPSIGNAL SIGINT",
    "volumes": 'RUN mkdir /v /w /x\nVOLUME /v /w\nVOLUME ["/x"]',
    "workdir": "WORKDIR /a\nENV D=c\nWORKDIR b/../$D\nRUN pwd > here\nCOPY a.txt .\nCOPY a.txt sub/\nWORKDIR /srv",
    "user": "RUN mkdir -m 777 /o\nUSER jenkins\nRUN id -u > /o/a; echo $HOME >> /o/a\n"
    "COPY a.txt /o/\nUSER 7:8\nRUN touch /o/b\nUSER root",
    "copy files": "COPY a.txt /renamed\nCOPY a.txt private /new/deep/\nCOPY a.txt /srv\n"
    'COPY ["with space", "/x y"]\nCOPY /a.txt /etc/base',
    "copy directories": "COPY tree /t\nCOPY tree/ /srv/\nCOPY tree/sub tree/empty /both/",
    "copy all": "COPY . /all",
    "copy globs": "COPY *.txt /g/\nCOPY tree/s?b/[a-c]* /g/\nCOPY tre* /h/\nCOPY a.txt absent* /i/",
    "copy links": "COPY link /followed\nCOPY tree-link /dir\nCOPY tree-link/sub/b /b",
    "copy through links": "COPY a.txt /srv-link/\nCOPY tree /srv-link/t",
    "chown": "COPY --chown=jenkins:video tree /a/b\nCOPY --chown=5:6 a.txt /c/d\n"
    "COPY --chown=1000 a.txt /e\nARG U=jenkins\nCOPY --chown=$U:$U a.txt /f",
    "chmod": "RUN mkdir /m\nCOPY --chmod=640 a.txt private /m/\nCOPY --chmod=0755 tree /n",
    "add": "ADD a.txt tree /a/\nADD plain.tar /p\nADD packed.tar.gz packed.tar.xz /srv/\nADD z.zip false.tar.gz /z/",
    "ignore": "COPY . /all\nCOPY logs /logs",
    "stages": "RUN mkdir -p /out/d && echo 1 > /out/a.deb && echo 2 > /out/b.deb && ln /out/a.deb /out/d/h && "
    "ln -s ../a.deb /out/d/l && chown 5:6 /out/b.deb\n"
    "FROM $BASE AS unused\nRUN false\nFROM $BASE\nCOPY --from=first /out/*.deb /debs/\n"
    "COPY --from=0 /out /whole\nCOPY --from=first --chown=7:8 /out/d/l /f",
    "stage as base": "ENV A=1\nWORKDIR /w\nRUN echo 1 > a\nFROM first AS left\nRUN echo 2 >> a\n"
    "FROM first\nRUN echo $A > b\nCOPY --from=left /w/a c",
    "from an image": "FROM scratch\nCOPY --from=@BASE@ /srv /etc/base /got/\n"
    "COPY --from=@BASE@ /srv-link/old /old\nCOPY a.txt /",
    "target": "RUN touch /a\nFROM first AS wanted\nRUN touch /b\nFROM first\nRUN false",
    "secret": "RUN --mount=type=secret,id=s sha256sum /run/secrets/s > /a\n"
    "RUN --mount=type=secret,id=s,target=/opt/t,mode=440,uid=5 stat -c %a:%u /opt/t > /b\n"
    "RUN --mount=type=secret,id=absent test ! -e /run/secrets/absent",
}


@pytest.fixture(scope="module")
def base(make_base):
    return push_base(make_base)


def compare_with_buildah(graft, name, base, target, buildah):
    arguments = write_context(graft, name, CASES[name], base.name)
    for path in [graft.directory / "context", *(graft.directory / "context").rglob("*")]:
        os.lchown(path, graft.directory.stat().st_uid, 0)
    graft.run("build", "-t", target.name, "--push", *arguments)
    theirs = buildah(
        "build", "--quiet", "--format=docker", "--tls-verify=false", "--runtime=runc", "--network=host", *arguments
    ).split()[-1]
    assert files_and_links(buildah.files(target.name)) == files_and_links(buildah.mount(buildah("from", theirs)))
    assert settings(target.config()["config"]) == settings(
        json.loads(buildah("inspect", "--type=image", theirs))["Docker"]["config"]
    )


@pytest.mark.parametrize("name", CASES)
def test_as_root(graft, name, base, target, buildah):
    compare_with_buildah(graft, name, base, target, buildah)


@pytest.mark.parametrize(
    "machine, name",
    [
        *[("range", name) for name in ("run", "deletions", "user", "chown", "add", "stages", "secret")],
        *[("single", name) for name in ("run", "chown", "add", "stage as base")],
    ],
    indirect=["machine"],
)
def test_as_an_ordinary_user(machine, name, base, target, buildah):
    compare_with_buildah(machine, name, base, target, buildah)
