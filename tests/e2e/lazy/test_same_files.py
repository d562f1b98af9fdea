"""For random stacks of layers, a lazy file system is the one that unpacking gives."""

import collections
import hashlib
import os
import random
import stat
import struct
import tarfile
from pathlib import Path

import pytest

from helpers.archives import directory, file, hardlink, member, symlink, tar
from helpers.lazy import MIB, has_tree
from helpers.soak import rounds

NAMES = ["a", "b", "c", "d", "\u00e4 b", "x" * 200]
# Copying a file up to the container's own layer has to keep all of it.
EDITS = """find /t -type f | busybox sort | head -n 9 | while read -r f; do echo more >> "$f"; done
rm -r /t/a; mkdir /t/a /t/b/new; true"""


def access_list(user):
    """user::rw-, user:USER:r--, group::r--, mask::r--, other::r--, as Linux stores it."""
    entries = [(1, 6, -1), (2, 4, user), (4, 4, -1), (16, 4, -1), (32, 4, -1)]
    return (struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *each) for each in entries)).decode(
        errors="surrogateescape"
    )


def random_layer(dice):
    directories = ["t", "t/a", "t/b", "t/b/c"]  # in every layer, so that the layers meet
    members, files, taken = [directory(path) for path in directories], [], set(directories)
    for _ in range(dice.randrange(30, 80)):
        parent = dice.choice(directories)
        name = dice.choice(NAMES)
        path = f"{parent}/{name}"
        if path in taken:
            continue
        taken.add(path)
        owner = dice.choice([0, 0, 1000, 70_000])
        xattrs = dice.choice(
            [{}, {}, {"user.k": "v"}, {"user.overlay.opaque": "y"}, {"trusted.k": "v", "other.k": "v"}]
        )
        kind = dice.choice(
            ["file"] * 4 + ["directory"] * 4 + ["implied", "link", "hard", "whiteout", "opaque", "node", "acl"]
        )
        if kind == "file":
            size = dice.choice([0, 1, 511, 4096, 70_000, MIB + 3])
            mode = dice.choice([0o644, 0o755, 0o4755, 0o400, 0])
            members.append(file(path, dice.randbytes(size), mode=mode, owner=owner, xattrs=xattrs))
            files.append(path)
        elif kind == "acl":
            members.append(file(path, "acl", xattrs={"system.posix_acl_access": access_list(owner)}))
        elif kind in ("directory", "opaque"):
            members.append(directory(path, dice.choice([0o755, 0o1777, 0o2750]), owner=owner, xattrs=xattrs))
            members += [file(f"{path}/.wh..wh..opq")] * (kind == "opaque")
            directories.append(path)
        elif kind == "implied":
            members.append(file(f"{path}/deep/f", path))
        elif kind == "link":
            members.append(symlink(path, dice.choice(["a", "../b", "/t/c", "y" * 300])))
        elif kind == "hard" and files:
            members.append(hardlink(path, dice.choice(files)))
        elif kind == "whiteout":
            members.append(file(f"{parent}/.wh.{name}"))
        elif kind == "node":
            members.append(member(path, dice.choice([tarfile.FIFOTYPE, tarfile.CHRTYPE]), owner=owner))
            members[-1][0].devmajor, members[-1][0].devminor = 1, 3
    members.insert(dice.randrange(len(members)), file("pad", dice.randbytes(2 * MIB)))
    members += [file(f"many/{number}") for number in range(300)]  # more than one reply lists
    return tar(*members)


def snapshot(root, with_times):
    found, inodes = {}, collections.defaultdict(list)
    for top in ("t", "many"):
        for parent, directories, others in os.walk(root / top):
            for path in (Path(parent, name) for name in directories + others):
                name = str(path.relative_to(root))
                if not os.path.lexists(path):  # overlayfs lists the whiteouts of a directory that has a single layer
                    found[name] = None
                    continue
                status = path.lstat()
                facts = [status.st_mode, status.st_uid, status.st_gid, status.st_rdev, with_times and status.st_mtime]
                facts.append(
                    {
                        key: os.getxattr(path, key, follow_symlinks=False)
                        for key in os.listxattr(path, follow_symlinks=False)
                    }
                )
                if not stat.S_ISDIR(status.st_mode):
                    facts += [status.st_size, status.st_nlink, path.is_symlink() and os.readlink(path)]
                    inodes[status.st_dev, status.st_ino].append(name)
                if stat.S_ISREG(status.st_mode):
                    facts.append(hashlib.sha256(path.read_bytes()).hexdigest())
                found[name] = facts
    return found, sorted(map(sorted, inodes.values()))


@pytest.mark.parametrize("seed", range(rounds(3, 40)))
def test_lazy_and_unpacked_files_are_the_same(machine, graft, make_base, seed):
    dice = random.Random(seed)
    base = make_base(*[random_layer(dice) for _ in range(4)])
    graft.run("index", base.name)

    def look(*flags):
        container = machine.out("run", "-d", "--rm", *flags, base.name, "sleep", "1000")
        assert has_tree(machine, base) == bool(flags)
        pid = (machine.store / "containers" / container / "process").read_text().split()[0]
        before = snapshot(Path(f"/proc/{pid}/root"), True)
        machine.run("exec", container, "sh", "-c", EDITS)
        after = snapshot(Path(f"/proc/{pid}/root"), False)
        machine.run("rm", "-f", container)
        return before, after

    lazily = look()
    assert len(lazily[0][0]) > 310 and lazily[0] != lazily[1]
    assert lazily == look("--no-lazy")
