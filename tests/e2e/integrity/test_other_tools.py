"""What other tools write, graft reads."""

import gzip
import json
import os
import subprocess

import pytest

from helpers import downloads
from helpers.archives import directory, file, symlink, tar
from helpers.judge import snapshot
from helpers.registry import DOCKER, Registry, basic

ARCHIVERS = {
    **{f"tar-{form}": f"tar --format={form} --sparse -cf ../a.tar ." for form in ("gnu", "oldgnu", "posix")},
    "tar-label": "tar --label=backup -cf ../a.tar .",
    **{f"bsdtar-{form}": f"bsdtar --format={form} -cf ../a.tar ." for form in ("pax", "gnutar")},
    "busybox": "busybox tar -cf ../a.tar .",
    "python": "python3 -m tarfile -c ../a.tar .",
    "pax": "pax -w -x ustar -f ../a.tar .",
}


@pytest.fixture
def tree(tmp_path):
    top = tmp_path / "tree"
    (top / ("deep/" * 22)).mkdir(parents=True)
    (top / ("deep/" * 22) / "file").write_text("far down")
    (top / "café ☕").write_text("no whole block")
    (top / "empty").touch()
    (top / "link").symlink_to("café ☕")
    os.link(top / "café ☕", top / "twin")
    with open(top / "sparse", "wb") as sparse:
        sparse.seek(3 << 20)
        sparse.write(b"middle")
        sparse.truncate(5 << 20)
    (top / "z-last").write_text("ends in the middle of a block")
    return top


def files_of(graft, image, path):
    """As graft unpacks them."""
    graft.run("run", "--name", "c", "-v", "/bin/busybox:/true", image, "/true")
    graft.run("cp", "-a", f"c:{path}", "seen")
    graft.run("rm", "c")
    seen = snapshot(graft.directory / "seen")
    subprocess.run(["rm", "-r", graft.directory / "seen"], check=True)
    return seen


@pytest.mark.parametrize("archiver", ARCHIVERS)
def test_an_archivers_tar_is_read_as_a_layer_and_by_unpack_and_add(graft, upstream, tree, archiver):
    expected = snapshot(tree)
    (outer := graft.directory / "outer").mkdir()
    tree.rename(outer / "t")
    subprocess.run(ARCHIVERS[archiver], shell=True, cwd=outer, check=True)
    layered = upstream.repository()
    layered.put_image([(graft.directory / "a.tar").read_bytes()])
    graft.run("build", graft.recipe("scratch", {"unpack": {"from": "a.tar", "to": "/"}}))
    graft.write("Dockerfile", "FROM scratch\nADD a.tar /")
    graft.run("build", ".", "-t", "added")
    assert [files_of(graft, image, "/t") for image in (layered.name, "app", "added")] == [expected] * 3


def test_umocis_layers_are_read(graft, tree):
    """`umoci insert` writes neither the last file's padding nor an end marker."""
    script = "umoci init --layout l; umoci new --image l:v; umoci insert --image l:v tree /t"
    script += "; umoci unpack --image l:v b; rm b/rootfs/t/empty tree/empty; umoci repack --image l:v b"
    subprocess.run(["sh", "-ec", script], cwd=graft.directory, check=True)
    assert files_of(graft, "oci:l:v", "/t") == snapshot(tree)
    graft.run("build", graft.recipe("oci:l:v", {"remove": "/t/z-last"}))


def test_a_layer_that_ends_inside_a_file_is_refused(graft, upstream):
    cut = upstream.repository()
    cut.put_image([tar(file("a", "x" * 100))[: 512 + 60]])
    graft.fails("build", graft.recipe(cut.name, {"remove": "/a"}), saying="cut short", status=1)


@pytest.mark.parametrize(
    "destination, options",
    [
        ("docker-archive:a.tar", []),
        ("oci-archive:a.tar", []),
        ("oci:l:v", ["--compression-format=zstd"]),
        ("oci:l:v", ["--compression-format=zstd:chunked"]),
        ("oci:l:v", []),
    ],
    ids=["docker-archive", "oci-archive", "zstd", "zstd-chunked", "gzip"],
)
def test_buildahs_images_are_read(graft, buildah, tree, destination, options):
    container = buildah("from", "scratch")
    buildah("copy", container, tree, "/t")
    image = buildah("commit", "--quiet", container)
    expected = snapshot(buildah.mount(container) / "t")
    kind, _, rest = destination.partition(":")
    buildah("push", "--quiet", *options, image, f"{kind}:{graft.directory}/{rest}")
    assert files_of(graft, destination.replace("oci-archive", "docker-archive"), "/t") == expected


def test_a_hole_takes_no_room_in_the_store(graft, base):
    hole = "busybox dd if=/bin/busybox of=/lastlog bs=1M seek={} count=1"
    graft.run("build", graft.recipe(base.name, {"run": hole.format(300)}, {"run": "test -s /lastlog"}))
    assert int(subprocess.check_output(["du", "-sm", graft.store]).split()[0]) < 20
    assert graft.out("run", "--rm", "app", "stat", "-c%s", "/lastlog") == str(301 << 20)
    graft.fails("build", graft.recipe(base.name, {"run": hole.format(500_000)}), saying=["/lastlog", "no-log-init"])


@pytest.mark.parametrize(
    "members, lands",
    [
        ([symlink("up", ".."), file("up/etc/added")], "app/etc/added"),
        ([symlink("up", "/etc"), directory("etc"), file("up/added")], "app/etc/added"),
        ([file("out/added")], "app/etc/added"),
        ([file("/etc/added")], "app/etc/added"),
    ],
    ids=["relative", "absolute", "the-bases-link", "absolute-name"],
)
def test_add_keeps_a_tar_in_its_destination(graft, make_base, buildah, target, members, lands):
    base = make_base(tar(directory("app"), symlink("app/out", "/etc")))
    graft.write("a.tar.gz", gzip.compress(tar(*members)))
    graft.write("Dockerfile", f"FROM {base.name}\nADD a.tar.gz /app")
    graft.run("build", ".", "--push", "-t", target.name)
    assert [path for path in snapshot(buildah.files(target.name)) if path.endswith("added")] == [lands]


LOGIN = ("someone", "a password that is long enough for base64 to wrap its line")
AUTH = basic(*LOGIN)
CONFIGS = {
    "capitals": '{"Auths": {"HOST": {"Auth": "%s"}}}' % AUTH,
    "fields": '{"auths": {"HOST": {"Username": "%s", "PASSWORD": "%s"}}}' % LOGIN,
    "wrapped": json.dumps({"auths": {"HOST": {"auth": f"{AUTH[:76]}\n{AUTH[76:]}\n"}}}),
    "path": json.dumps({"auths": {"HOST/v2/": {"auth": AUTH}}}),
    "url": json.dumps({"auths": {"https://HOST/v1/": {"auth": AUTH}}}),
    "nulls": json.dumps({"auths": {"HOST": {"auth": AUTH, "email": None}}, "credHelpers": None, "credsStore": None}),
    "trailing": json.dumps({"auths": {"HOST": {"auth": AUTH}}}) + "\n}\n",
    "nul": json.dumps({"auths": {"HOST": {"auth": basic(LOGIN[0], LOGIN[1] + "\0")}}}),
}


@pytest.fixture(scope="module")
def closed(tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("closed"), login=LOGIN) as registry:
        repository = registry.repository()
        repository.put_image([tar(file("a"))], family=DOCKER)
        yield repository


@pytest.mark.parametrize("form", CONFIGS)
def test_a_config_that_docker_logs_in_with_serves_graft(graft, closed, form):
    graft.write("docker/config.json", CONFIGS[form].replace("HOST", closed.registry.host))
    judge = [downloads.DOCKER.directory() / "usr/bin/docker", "manifest", "inspect", "--insecure", closed.name]
    subprocess.run(judge, env=graft.env, check=True)
    graft.run("inspect", closed.name)
