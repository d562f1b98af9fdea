"""Dockerfiles, built by graft and by buildah. Where buildah and Docker differ, Docker's BuildKit is the judge."""

import json
import os
import subprocess

import pytest

from helpers.archives import directory, file, hardlink, symlink, tar, zip_of
from helpers.judge import snapshot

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
    "chmod": "COPY --chmod=640 a.txt private /m/\nCOPY --chmod=0755 tree /n",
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

ONLY_DOCKER = {
    "escape": "ENV A=C:\\x B=`$A",
    "cmd under shell": 'SHELL ["/bin/sh", "-ec"]\nCMD shell text',
    "arg after env": "ARG FROM_BASE=arg\nENV A=env\nARG A=arg\nRUN echo $FROM_BASE $A > /a",
    "lenient forms": "EXPOSE 8080:80\nCOPY [!a].txt /y/\nADD --chmod=600 plain.tar /m\n"
    'USER 1000\nWORKDIR /n\nCMD ["a"] # a comment',
    "inherited arg": "ARG A=1\nFROM first\nRUN echo $A > /a",
    "inherited cmd": 'CMD ["a"]\nFROM first\nENTRYPOINT ["b"]',
    "volume": "VOLUME /srv /absent\nRUN touch /srv/new",
    "user's workdir": "USER jenkins\nWORKDIR /home/jenkins/a\nRUN touch b",
    "odd copies": "COPY absent* /x/\nCOPY ../a.txt /up\nCOPY tree /opt/\n"
    "COPY a.txt /file-link\nCOPY --chown=jenkins a.txt /j",
    "unset or empty": 'ENV EMPTY=\nENV A=${EMPTY:-d} B="${NONE:-a b}"\nEXPOSE 90-92',
}


@pytest.fixture(scope="module")
def base(make_base):
    return make_base(
        tar(
            directory("etc"),
            file("etc/base", "base"),
            file("etc/hosts"),
            file("etc/hostname"),
            file("etc/resolv.conf"),
            *[directory(name) for name in ("dev", "proc", "sys", "run", "run/secrets", "opt", "opt/keep")],
            directory("opt/sub", 0o777, owner=3),
            directory("srv", 0o775, owner=9),
            file("srv/old", "old", owner=9),
            symlink("srv-link", "srv"),
            symlink("file-link", "etc/base"),
        ),
        config={"Env": ["PATH=/bin", "FROM_BASE=b"], "Cmd": ["sh"], "Labels": {"base": "label"}},
        history=[{"created": "2024-05-06T07:08:09Z"}] * 2,
    )


def write_context(graft, name, text, base):
    members = [
        directory("d", 0o750, owner=4),
        file("d/f", "f", mode=0o4755, owner=4),
        hardlink("d/h", "d/f", mode=0o4755, owner=4),
        symlink("s", "/nowhere"),
    ]
    files = {
        "a.txt": "a",
        "b.txt": "b",
        "private": "p",
        "with space": "w",
        "tree/.hidden": "",
        "tree/run.sh": "#!",
        "tree/sub/b": "b",
        "tree/sub/z.pyc": "z",
        "logs/keep.log": "k",
        "logs/drop.log": "d",
        "logs/deep/drop.log": "d",
        "plain.tar": tar(*members),
        "false.tar.gz": "no archive",
        "packed.tar.gz": tar(*members, compression="gz"),
        "packed.tar.xz": tar(file("x", "x"), compression="xz"),
        "z.zip": zip_of({"z": "z"}),
    }
    if name == "ignore":
        files[".dockerignore"] = (
            "# a comment\n*.txt\n!b.txt\n**/*.pyc\n/logs\n!logs/keep.log\n  tree/empty/ \n*.tar*\n.dockerignore\n"
        )
    for path, content in files.items():
        context = graft.write(f"context/{path}", content).parents[path.count("/")]
    (context / "tree/empty").mkdir()
    for path, mode in {"private": 0o600, "tree/run.sh": 0o775, "tree/sub": 0o751}.items():
        (context / path).chmod(mode)
    for path, target in {"link": "a.txt", "tree-link": "tree", "tree/up": "../a.txt", "tree/broken": "/absent"}.items():
        (context / path).symlink_to(target)
    graft.write("secret", "s3cret value")
    head = "# escape=`\n" if name == "escape" else ""
    graft.write(
        "Dockerfile",
        f"{head}ARG BASE=@BASE@\nARG GLOBAL=global\nFROM ${{BASE}} AS first\n{text}\n".replace("@BASE@", base),
    )
    return [
        "-f",
        graft.directory / "Dockerfile",
        "--build-arg",
        "GIVEN=gi ven",
        *(["--target", "wanted"] if name == "target" else []),
        *(["--secret", f"id=s,src={graft.directory}/secret"] if name == "secret" else []),
        context,
    ]


def settings(config):
    """Without what each builder adds of its own."""
    kept = {
        key: config.get(key) or None
        for key in ("User", "WorkingDir", "Entrypoint", "Cmd", "ExposedPorts", "Volumes", "StopSignal", "Shell")
    }
    labels = {
        k: v
        for k, v in (config.get("Labels") or {}).items()
        if not k.startswith(("graft.", "org.opencontainers.", "io.buildah."))
    }
    return {**kept, "Env": sorted(config["Env"]), "Labels": labels}


def files_and_links(root):
    inodes = {}
    for path in snapshot(root):
        if (root / path).is_file() and not (root / path).is_symlink():
            inodes.setdefault((root / path).stat().st_ino, set()).add(path)
    return snapshot(root) | {" = ".join(sorted(paths)): "linked" for paths in inodes.values() if len(paths) > 1}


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


@pytest.mark.parametrize("name", ONLY_DOCKER)
def test_where_docker_is_the_judge(graft, name, base, target, buildah, docker, daemon):
    graft.run("copy", base.name, "local:given:1")
    graft.run("copy", base.name, "docker-daemon:given:1")
    arguments = write_context(graft, name, ONLY_DOCKER[name], "given:1")
    graft.run("build", "-t", target.name, "--push", *arguments)
    subprocess.run(
        ["docker", "build", "--network=none", "-t", "theirs", *arguments],
        env={**daemon, "DOCKER_BUILDKIT": "1"},
        check=True,
    )
    theirs = f"{target.name}:theirs"
    docker("save", "-o", "theirs.tar", "theirs")
    subprocess.run(
        [
            "skopeo",
            "copy",
            "--dest-tls-verify=false",
            f"docker-archive:{graft.directory}/theirs.tar",
            f"docker://{theirs}",
        ],
        check=True,
    )
    assert snapshot(buildah.files(target.name)) == snapshot(buildah.files(theirs))
    assert settings(target.config()["config"]) == settings(json.loads(docker("inspect", "theirs"))[0]["Config"])
