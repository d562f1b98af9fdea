"""`ADD` of URLs and git repositories."""

import json

import pytest

from helpers.archives import file, tar
from helpers.git import commit, git, git_over_http
from helpers.graft import digest_of
from helpers.judge import snapshot
from helpers.registry import sha256
from helpers.server import Reply


@pytest.fixture
def web(graft, serve):
    """Serves `files` by their paths, and the repositories in the directory "served"."""
    server = serve()
    server.files = {"/a%20b.txt": b"one", "/": b"index", "/t.tgz": tar(file("inner", "i"), compression="gz")}
    server.rules.append(git_over_http(graft.directory / "served"))
    server.rules.append(lambda request: request.path in server.files and Reply(200, body=server.files[request.path]))
    server.url = f"http://{server.host}"
    return server


def exported(graft, *lines, flags=()):
    graft.write("c/Dockerfile", "\n".join(["FROM scratch", *lines]))
    out = graft.directory / f"out{len(list(graft.directory.glob('out*')))}"
    graft.run("build", "c", "-o", f"type=local,dest={out}", *flags)
    return out


def test_a_download_is_a_private_file_that_is_unpacked_only_on_request(graft, web):
    out = exported(
        graft,
        f"ADD {web.url}/a%20b.txt?x=1 {web.url}/ {web.url}/t.tgz /d/",
        f"ADD --chmod=644 --checksum={sha256(b'one')} {web.url}/a%20b.txt /named",
        f"ADD --unpack {web.url}/t.tgz /u",
    )
    assert {path: entry[0] for path, entry in snapshot(out).items() if entry[3]} == {
        "d/a b.txt": "-rw-------",
        "d/__unnamed__": "-rw-------",
        "d/t.tgz": "-rw-------",
        "named": "-rw-r--r--",
        "u/inner": "-rw-r--r--",
    }
    web.files["/a%20b.txt"] = b"two"
    assert (exported(graft, f"ADD {web.url}/a%20b.txt /a") / "a").read_text() == "two"


def test_a_wrong_checksum_or_address_stops_the_build(graft, web):
    commit(graft.directory / "served/r", {"a": "1"})
    for line, saying, status in [
        (f"ADD --checksum={sha256(b'other')} {web.url}/t.tgz /", sha256(b"other")[7:19], 1),
        (f"ADD --checksum=0123abc {web.url}/r.git /", "0123abc", 1),
        (f"ADD {web.url}/absent /", "404", 2),
        (f"ADD {web.url}/r.git#absent /", "absent", 2),
    ]:
        graft.write("Dockerfile", f"FROM scratch\n{line}")
        graft.fails("build", ".", saying=["Dockerfile:2", saying], status=status)


def test_a_repository_gives_its_files_with_submodules_and_without_history(graft, web):
    commit(graft.directory / "served/sub", {"s": "sub"})
    repository = graft.directory / "served/r"
    first = commit(repository, {"a": "1", "d/run": "#!"})
    git(repository, "tag", "-am", "A release", "v1")
    git(repository, "submodule", "add", f"{web.url}/sub.git", "sub")
    head = commit(repository, {"a": "2"})
    out = exported(
        graft,
        f"ADD {web.url}/r.git /head",
        f"ADD --checksum={first[:9]} {web.url}/r.git#v1 /tag",
        f"ADD {web.url}/r.git#{first}:d /inner",
        f"ADD {web.url}/r.git?branch=main&subdir=d /query",
        f"ADD --keep-git-dir {web.url}/r.git /kept",
    )
    assert [(out / path).read_text() for path in ("head/a", "head/sub/s", "tag/a", "inner/run", "query/run")] == [
        "2",
        "sub",
        "1",
        "#!",
        "#!",
    ]
    assert (out / "inner/run").stat().st_mode & 0o777 == 0o755 and not list(out.glob("head/**/.git"))
    assert git(out / "kept", "rev-parse", "HEAD") == head and git(out / "kept", "status", "--short") == ""


def test_a_lock_pins_both(graft, web):
    head = commit(graft.directory / "served/r", {"a": "1"})
    graft.write("c/Dockerfile", f"FROM scratch\nADD {web.url}/r.git /r\nADD {web.url}/a%20b.txt /a\n")
    recipe = graft.recipe({"dockerfile": "c/Dockerfile"})
    lock = json.dumps(graft.json("resolve", recipe, "-o", "lock.json"))
    assert head in lock and sha256(b"one")[7:] in lock
    built = graft.out("build", recipe)
    commit(graft.directory / "served/r", {"a": "2"})
    graft.use_empty_store()
    assert graft.out("build", recipe, "--lock", "lock.json") == built != graft.out("build", recipe)
    web.files["/a%20b.txt"] = b"two"
    graft.use_empty_store()
    graft.fails("build", recipe, "--lock", "lock.json", saying=sha256(b"one")[7:19], status=1)


def test_provenance_names_both(graft, web, target):
    head = commit(graft.directory / "served/r", {"a": "1"})
    graft.write("c/Dockerfile", f"FROM scratch\nADD {web.url}/r.git /r\nADD {web.url}/a%20b.txt /a\n")
    digest = digest_of(
        graft.run(
            "publish",
            graft.recipe({"dockerfile": "c/Dockerfile"}, publish={"to": target.name, "tags": ["a"]}),
            "--force",
        )
    )
    referrers = target.manifest(digest.replace(":", "-"))["manifests"]
    (referrer,) = [each for each in referrers if each["artifactType"] == "application/vnd.in-toto+json"]
    statement = json.loads(target.blob(target.manifest(referrer["digest"])["layers"][0]))
    used = statement["predicate"]["buildDefinition"]["resolvedDependencies"]
    assert [each["digest"] for each in used] == [{"gitCommit": head}, {"sha256": sha256(b"one")[7:]}]


def test_a_login_in_an_address_stays_out_of_the_image(graft, web, target):
    commit(graft.directory / "served/r", {"a": "1"})
    login = f"http://user:hunter2secret@{web.host}"
    text = f"FROM scratch\nADD {login}/t.tgz?token=hunter2secret /\nADD --keep-git-dir {login}/r.git /r\n"
    graft.write("c/Dockerfile", text)
    log = graft.run("build", "c", "-t", target.name, "--push").stderr
    graft.run("build", "c", "-o", "out")
    files = b"".join(path.read_bytes() for path in (graft.directory / "out").rglob("*") if path.is_file())
    assert b"hunter2" not in files and "hunter2" not in log + json.dumps(target.config())
