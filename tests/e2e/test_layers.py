"""What goes into a new layer, and how a base's layers are understood."""

import os
import tarfile

import pytest

from helpers.archives import directory, file, hardlink, layer_members, member, symlink, tar
from helpers.git import commit
from helpers.graft import digest_of
from helpers.judge import snapshot


def copy(graft, name, to, content="new"):
    graft.write(name, content)
    return {"copy": {"from": name, "to": to}}


def last_layer(target):
    return layer_members(target.blob(target.manifest()["layers"][-1]))


def output_of(graft, base, command, *steps, **keys):
    graft.run("publish", graft.recipe(base.name, *steps, checks=[{"name": "c", "run": command}], **keys))
    return graft.log("c")


@pytest.mark.parametrize(
    "to, link, written",
    [
        ("/lib/x.so", "lib", ["usr", "usr/lib", "usr/lib/x.so"]),
        ("/opt/rocm/lib/x.so", "opt/rocm", ["opt", "opt/rocm-7", "opt/rocm-7/lib", "opt/rocm-7/lib/x.so"]),
        ("/up/x.so", "up", ["usr", "usr/x.so"]),
    ],
)
def test_case_1_a_symlinked_destination_is_followed(graft, make_base, built, target, to, link, written):
    base = make_base(
        tar(
            directory("usr"),
            directory("usr/lib"),
            symlink("lib", "usr/lib"),
            symlink("up", "../../../usr"),
            directory("opt"),
            directory("opt/rocm-7"),
            symlink("opt/rocm", "/etc/alternatives/rocm"),
            symlink("etc/alternatives/rocm", "/opt/rocm-7"),
        )
    )
    root = built(base, copy(graft, "x.so", to))
    assert [entry.name for entry in last_layer(target)] == written
    assert (root / link).is_symlink()


def test_case_2_parents_keep_their_attributes(graft, make_base, built):
    base = make_base(tar(directory("home"), directory("home/j", 0o2750, owner=1000, xattrs={"user.note": "kept"})))
    graft.write("tree/tmp/b", "")
    steps = [copy(graft, "f", "/tmp/a/f"), copy(graft, "f", "/home/j/f"), {"copy": {"from": "tree", "to": "/"}}]
    root = built(base, *steps, config={"user": "jenkins"}, checks=[{"name": "c", "run": "touch /tmp/mine"}])
    files = snapshot(root)
    assert files["tmp"] == ("drwxrwxrwt", 0, 0, None)
    assert files["home/j"] == ("drwxr-s---", 1000, 1000, None)
    assert os.getxattr(root / "home/j", "user.note") == b"kept"
    assert (root / "home/j").stat().st_mtime == 1_600_000_000


def test_case_3_two_names_for_one_path_give_one_entry(graft, make_base, built, target):
    base = make_base(tar(directory("usr"), directory("usr/lib"), symlink("lib", "usr/lib")))
    graft.write("tree/lib/x", "first")
    graft.write("tree/usr/lib/x", "second")
    root = built(base, {"copy": {"from": "tree", "to": "/"}})
    assert [entry.name for entry in last_layer(target)] == ["usr", "usr/lib", "usr/lib/x"]
    assert (root / "usr/lib/x").read_text() == "second"
    assert "the later one holds: /usr/lib/x" in graft.last_stderr


def test_case_5_an_opaque_marker_hides_lower_layers_only(graft, make_base):
    base = make_base(tar(directory("d"), file("d/old")), tar(directory("d"), file("d/new"), file("d/.wh..wh..opq")))
    assert output_of(graft, base, "ls /d") == "new\n"
    graft.fails("build", graft.recipe(base.name, {"remove": "/d/old"}), saying="nothing in the image matches /d/old")
    assert output_of(graft, base, "ls /d", {"remove": "/d/new"}) == ""


def test_case_6_names_keep_their_bytes_in_any_locale(graft, base, built):
    names = ["caf\u00e9.txt", "cafe\u0301.txt", os.fsdecode(b"caf\xe9.txt"), "e\u0301" * 60, "a b\n\\'\"$"]
    for name in names:
        graft.write(f"tree/{name}", "x")
    graft.write("tree.tar", tar(*[file(name, "x") for name in names]))
    steps = [{"copy": {"from": "tree", "to": "/copied"}}, {"unpack": {"from": "tree.tar", "to": "/unpacked"}}]
    root = built(base, *steps, checks=[{"name": "c", "run": "cat /copied/" + "e\u0301" * 60}])
    assert sorted(os.listdir(root / "copied")) == sorted(os.listdir(root / "unpacked")) == sorted(names)
    digests = set()
    for locale in ("C", "C.UTF-8"):
        graft.use_empty_store()
        digests.add(digest_of(graft.run("build", "recipe.yaml", env={"LC_ALL": locale})))
    assert len(digests) == 1


@pytest.fixture(scope="module")
def deep(make_base):
    return make_base(*[tar(file(f"layers/{i}")) for i in range(119)])


def test_case_14_a_base_of_120_layers_runs_from_a_long_store_path(graft, deep):
    graft.use_empty_store("a long, odd: path/" + "x" * 200)
    assert len(output_of(graft, deep, "ls /layers").split()) == 119


def test_case_14_a_126th_layer_is_refused_before_any_upload(graft, deep, hub, target, serve):
    proxy = serve(hub)
    steps = [{"symlink": {"path": f"/{i}", "target": "x"}} for i in range(6)]
    graft.fails("publish", graft.recipe(deep.name, *steps, publish={"to": proxy.name(target)}), saying=["126", "125"])
    assert not proxy.seen("PUT")
    graft.run("build", graft.recipe(deep.name, *steps[:5]))


def test_a_replaced_directory_is_opaque_and_a_removed_one_a_whiteout(graft, make_base, built, target):
    base = make_base(tar(directory("src"), file("src/old"), directory("gone"), file("gone/a")))
    commit(graft.directory / "repo", {"new": ""})
    root = built(base, {"git": {"url": "repo", "to": "/src", "history": "none"}})
    assert [entry.name for entry in last_layer(target)] == ["src", "src/.wh..wh..opq", "src/new"]
    assert os.listdir(root / "src") == ["new"]
    built(base, {"remove": ["/gone/a", "/gone"]})
    assert [entry.name for entry in last_layer(target)] == [".wh.gone"]


def test_unpacking_keeps_links_devices_and_set_id_bits(graft, make_base):
    null, _ = member("d/null", tarfile.CHRTYPE)
    null.devmajor, null.devminor = 1, 3
    base = make_base(
        tar(
            directory("./"),
            directory("./d", 0o750, owner=7),
            file("/d/a", "old"),
            file("d/a", "text", mode=0o4755, owner=7),
            hardlink("d/b", "./d/a"),
            member("d/pipe", tarfile.FIFOTYPE),
            (null, b""),
            symlink("to-d", "d"),
            file("to-d/through", mode=0o600),
        )
    )
    assert output_of(graft, base, "cd /d; cat b; stat -c ' %n %A %u %h' a null pipe through").splitlines() == [
        "text a -rwsr-xr-x 7 2",
        " null crw-r--r-- 0 1",
        " pipe prw-r--r-- 0 1",
        " through -rw------- 0 1",
    ]
    assert (graft.store / "trees/host").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    "members, status",
    [
        (lambda outside: [file("../../../../escaped")], 2),
        (lambda outside: [hardlink("stolen", f"{outside}/secret")], 1),
        (lambda outside: [symlink("out", outside), hardlink("stolen", "out/secret")], 1),
        (lambda outside: [file("d/.wh...")], 1),
        (lambda outside: [symlink("out", outside), file("out/escaped"), file("out/.wh.secret")], 0),
    ],
)
def test_a_layer_cannot_reach_outside_its_tree(graft, make_base, members, status):
    outside = graft.write("outside/secret", "mine").parent
    base = make_base(tar(*members(str(outside))))
    graft.run(
        "check", base.name, "--recipe", graft.recipe("scratch", checks=[{"name": "c", "run": "true"}]), status=status
    )
    assert os.listdir(outside) == ["secret"] and (outside / "secret").stat().st_nlink == 1
    assert not (graft.directory / "escaped").exists()


def test_a_files_capabilities_survive_being_written_again(graft, make_base, target, buildah):
    net_raw = "\1\0\0\2\0\x20" + "\0" * 14
    base = make_base(tar(file("ping", "text", xattrs={"security.capability": net_raw})))
    graft.write("context/Dockerfile", f"FROM {base.name}\nCOPY --from={base.name} /ping /copied\nRUN mv /ping /moved\n")
    graft.run("build", "context", "--push", "-t", target.name)
    root = buildah.files(target.name)
    assert [os.getxattr(root / name, "security.capability") for name in ("copied", "moved")] == [net_raw.encode()] * 2
