"""copy, unpack, symlink, remove and config."""

import os
import subprocess
import zipfile

import pytest

from helpers.archives import Executable, directory, file, hardlink, symlink, tar, zip_of
from helpers.judge import snapshot
from helpers.server import Reply


def test_copy_merges_a_tree_with_its_owner_and_exclusions(graft, make_base, built):
    base = make_base(tar(directory("app"), file("app/kept"), file("app/run", "old")))
    graft.write("tree/run", "new").chmod(0o744)
    for name in ("sub/a.txt", "sub/a.log", "top.log", "build/x", "sub/build/y"):
        graft.write(f"tree/{name}", "").chmod(0o666)
    (graft.directory / "tree/link").symlink_to("/etc/passwd")
    root = built(
        base, {"copy": {"from": "tree", "to": "/app", "owner": "jenkins", "exclude": ["**/*.log", "build", "none"]}}
    )
    assert {path: entry[:3] for path, entry in snapshot(root / "app").items()} == {
        "kept": ("-rw-r--r--", 0, 0),
        "run": ("-rwxr-xr-x", 1000, 1001),
        "link": ("lrwxrwxrwx", 1000, 1001),
        "sub": ("drwxr-xr-x", 1000, 1001),
        "sub/a.txt": ("-rw-r--r--", 1000, 1001),
        "sub/build": ("drwxr-xr-x", 1000, 1001),
        "sub/build/y": ("-rw-r--r--", 1000, 1001),
    }
    assert (root / "app/run").read_text() == "new"
    assert (root / "app/run").stat().st_mtime > (root / "app/kept").stat().st_mtime


def test_copy_of_one_file_or_a_glob(graft, base, built):
    graft.write("in/a.txt", "a")
    graft.write("in/b.txt", "b")
    root = built(
        base,
        *[
            {"copy": {"from": source, "to": to, "owner": "5:video"}}
            for source, to in [
                ("in/a.txt", "/o/renamed"),
                ("in/a.txt", "/o/slash/"),
                ("in/a.txt", "/o"),
                ("in/*.txt", "/o/glob"),
            ]
        ],
    )
    files = {path for path, entry in snapshot(root / "o").items() if entry[:3] == ("-rw-r--r--", 5, 44)}
    assert files == {"renamed", "slash/a.txt", "a.txt", "glob/a.txt", "glob/b.txt"}


def test_replacing_a_source_removes_its_bytecode(graft, make_base, built):
    cached = ["m.cpython-311.pyc", "m.cpython-311.opt-1.pyc", "m.n.cpython-311.pyc", "other.cpython-311.pyc"]
    base = make_base(tar(file("p/m.py", "x = 1"), *[file(f"p/__pycache__/{name}") for name in cached]))
    graft.write("m.py", "x = 2")
    root = built(base, {"copy": {"from": "m.py", "to": "/p/"}})
    assert sorted(os.listdir(root / "p/__pycache__")) == cached[2:]


TREE = [
    directory("./d", 0o750),
    file("d/tool", "#!", mode=0o755, owner=99),
    hardlink("d/twin", "d/tool"),
    symlink("d/link", "tool"),
    file("dist/skip.whl"),
]


@pytest.mark.parametrize("compression", ["", "gz", "xz", "bz2", "zst"])
def test_unpack_takes_tars(graft, base, built, compression):
    graft.write(
        "a",
        subprocess.check_output(["zstd", "-c"], input=tar(*TREE))
        if compression == "zst"
        else tar(*TREE, compression=compression),
    )
    root = built(base, {"unpack": {"from": "a", "to": "/u", "exclude": "dist/*.whl"}})
    assert {path: entry[:2] for path, entry in snapshot(root / "u").items()} == {
        "d": ("drwxr-x---", 0),
        "d/tool": ("-rwxr-xr-x", 0),
        "d/twin": ("-rwxr-xr-x", 0),
        "d/link": ("lrwxrwxrwx", 0),
    }
    assert (root / "u/d/twin").read_text() == "#!"


@pytest.mark.parametrize(
    "options", [{}, {"method": zipfile.ZIP_STORED}, {"level": 0}, {"streamed": True}, {"zip64": True}], ids=str
)
def test_unpack_takes_zips(graft, base, built, options):
    noise = os.urandom(700_000)
    graft.write("a.zip", zip_of({"empty/": "", "bin/tool": Executable(b"#!"), "noise": noise, "nil": ""}, **options))
    root = built(base, {"unpack": {"from": "a.zip", "to": "/u"}})
    assert {path: entry[0] for path, entry in snapshot(root / "u").items()} == {
        "empty": "drwxr-xr-x",
        "bin": "drwxr-xr-x",
        "bin/tool": "-rwxr-xr-x",
        "noise": "-rw-r--r--",
        "nil": "-rw-r--r--",
    }
    assert (root / "u/noise").read_bytes() == noise


def test_a_zip_may_have_more_entries_and_larger_offsets_than_zip32(graft, base, built, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 1)
    graft.write("a.zip", zip_of({"a": "first " * 50, "b": "second " * 50}, zip64=True))
    assert b"PK\6\6" in (graft.directory / "a.zip").read_bytes()
    assert (built(base, {"unpack": {"from": "a.zip", "to": "/u"}}) / "u/b").read_text() == "second " * 50


def test_a_url_that_changes_after_it_is_resolved_is_refused(graft, base, serve):
    server = serve()
    server.rules.append(lambda r: Reply(200, {"ETag": f'"{r.method}"'}, tar(file("a"))))
    step = {"unpack": {"from": f"http://{server.host}/a.tar?key=hush", "to": "/u"}}
    assert "hush" not in graft.fails("build", graft.recipe(base.name, step), status=1, saying="has changed").stderr


def with_flipped_bit(data):
    return data[:5000] + bytes([data[5000] ^ 1]) + data[5001:]


@pytest.mark.parametrize(
    "archive, saying",
    [
        (tar(file("a/../../etc/passwd")), "leaves its destination"),
        (tar(file("/etc/passwd")), "leaves its destination"),
        (zip_of({"../evil": ""}), "leaves its destination"),
        (tar(symlink("out", "/etc"), file("out/passwd")), "through the link 'out'"),
        (tar(hardlink("h", "../../etc/passwd")), "leaves its destination"),
        (tar(file(".wh.etc")), "starts with '.wh.'"),
        (tar(file("a", os.urandom(50_000)), compression="gz")[:-4], "cut short"),
        (tar(file("a", "x" * 5000))[:2000], "not a valid tar"),
        (b"<html>Not found</html>", "not a valid tar"),
        (b"", "not a valid tar"),
        (tar(file("a", "x"), file("b"))[:1024], "cut short"),
        (with_flipped_bit(tar(file("a", os.urandom(129_536)), compression="xz")), "not valid xz"),
        (zip_of({"a": "x"}, method=zipfile.ZIP_BZIP2), "other than deflate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused(graft, base, target, archive, saying):
    graft.write("a", archive)
    recipe = graft.recipe(base.name, {"unpack": {"from": "a", "to": "/u"}}, publish={"to": target.name, "tags": ["v1"]})
    graft.fails("publish", recipe, saying=["recipe.yaml:", saying, "hint: "])
    assert target.all_tags() == {}


@pytest.mark.parametrize(
    "step, saying",
    [
        ({"copy": {"from": "absent", "to": "/x"}}, "absent does not exist"),
        ({"copy": {"from": "*.nope", "to": "/x"}}, "matches nothing"),
        ({"copy": {"from": "f", "to": "/x", "owner": "nobody"}}, "'nobody' is not in the image's /etc/passwd"),
        ({"copy": {"from": "f", "to": "/etc/base/f"}}, "/etc/base is a file"),
        ({"copy": {"from": "f", "to": "/../x"}}, "leaves its destination"),
        ({"copy": {"from": "f", "to": "x"}}, "not an absolute path"),
        ({"symlink": {"path": "/etc", "target": "x"}}, "/etc is a directory"),
        ({"remove": "/"}, "root directory"),
        ({"remove": "/etc/*.nope"}, "nothing in the image matches"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_step_that_cannot_be_done_says_why(graft, base, step, saying):
    graft.write("f", "")
    graft.fails("build", graft.recipe(base.name, step), saying=["recipe.yaml:", saying])


def test_each_step_sees_the_ones_before_it(graft, base, built):
    graft.write("passwd", "late:x:77:78::/:\n")
    graft.write("f", "text")
    root = built(
        base,
        {"copy": {"from": "passwd", "to": "/etc/"}},
        {"symlink": {"path": "/short", "target": "/long/way"}},
        *[{"copy": {"from": "f", "to": f"/short/{name}", "owner": "late"}} for name in ("a.txt", "b.tmp", "sub/c.tmp")],
        {"remove": ["/long/**/*.tmp", "/short"]},
    )
    assert {path: entry[1:3] for path, entry in snapshot(root / "long/way").items()} == {
        "a.txt": (77, 78),
        "sub": (77, 78),
    }
    assert not (root / "short").is_symlink()


def test_config_edits_what_it_names_and_keeps_the_rest(graft, make_base, target):
    base = make_base(
        config={"Env": ["A=1", "B=2"], "Cmd": ["bash"], "Labels": {"old": "x"}, "Healthcheck": {"Retries": 3}},
        history=[{"created_by": "env", "empty_layer": True}],
        custom=[1],
    )
    config = {
        "env": [{"A": "one", "C": "3"}, "C=three\nD=a=b"],
        "labels": {"new": "y"},
        "user": "1:2",
        "workdir": "/w",
        "entrypoint": ["tini", {"split": "-- 'a b'"}],
    }
    recipe = graft.recipe(base.name, {"symlink": {"path": "/l", "target": "x"}}, config=config)
    graft.run("build", recipe, "--push", "-t", target.name)
    image = target.config()
    labels = image["config"].pop("Labels")
    assert (labels["old"], labels["new"], image["custom"]) == ("x", "y", [1])
    assert image["config"] == {
        "Env": ["A=one", "B=2", "C=three", "D=a=b"],
        "Healthcheck": {"Retries": 3},
        "User": "1:2",
        "WorkingDir": "/w",
        "Entrypoint": ["tini", "--", "a b"],
    }
    assert sum(not entry.get("empty_layer") for entry in image["history"]) == len(image["rootfs"]["diff_ids"]) == 2


@pytest.mark.parametrize("pattern", ["src/**", "./src/**/*.py"])
def test_a_deep_glob_keeps_paths_and_obeys_exclusions(graft, base, built, pattern):
    for name in ("top.py", "a/m.py", "secret/m.py"):
        graft.write(f"src/{name}", "")
    root = built(base, {"copy": {"from": pattern, "to": "/x", "exclude": "secret"}})
    assert set(snapshot(root / "x")) == {"top.py", "a", "a/m.py"}


def test_one_archives_link_cannot_redirect_anothers_files(graft, base):
    graft.write("a.tar", tar(symlink("l", "/etc")))
    graft.write("b.tar", tar(file("l/passwd")))
    graft.fails("build", graft.recipe(base.name, {"unpack": {"from": "*.tar", "to": "/x"}}), saying="/x/l")


def test_a_loop_of_links_does_not_stop_a_glob(graft, base, built):
    graft.write("src/a/m.py", "")
    (graft.directory / "src/loop").symlink_to("loop")
    root = built(base, {"copy": {"from": "src/*", "to": "/x"}}, {"remove": "/x/*/m.py"})
    assert set(snapshot(root / "x")) == {"a", "loop"}


def test_a_server_may_not_know_a_length_until_it_sends(graft, base, built, serve):
    server = serve()
    server.rules.append(lambda r: Reply(200, body=tar(file("a")) if r.method == "GET" else b""))
    assert (built(base, {"unpack": {"from": f"http://{server.host}/a.tar", "to": "/u"}}) / "u/a").exists()
