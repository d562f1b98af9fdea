"""A base and a context for comparing graft's Dockerfile builds with another builder's."""

from helpers.archives import directory, file, hardlink, symlink, tar, zip_of
from helpers.judge import snapshot


def push_base(make_base):
    """It has all the mount points, since builders differ in which ones they leave behind."""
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
        for key in (
            "User",
            "WorkingDir",
            "Entrypoint",
            "Cmd",
            "ExposedPorts",
            "Volumes",
            "StopSignal",
            "Shell",
            "Healthcheck",
            "OnBuild",
        )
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
