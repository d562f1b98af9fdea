"""Writes the tars and wheels that tests give to graft, and reads the layers that it makes."""

import base64
import csv
import gzip
import hashlib
import io
import stat
import subprocess
import tarfile
import zipfile
from pathlib import Path


def member(name, kind, data=b"", mode=0o644, owner=0, link="", xattrs=None):
    info = tarfile.TarInfo(name)
    data = data.encode() if isinstance(data, str) else data
    info.type, info.mode, info.size, info.linkname = kind, mode, len(data), link
    info.uid = info.gid = owner
    info.mtime = 1_600_000_000
    info.pax_headers = {f"SCHILY.xattr.{key}": value for key, value in (xattrs or {}).items()}
    return info, data


def file(name, data=b"", **options):
    return member(name, tarfile.REGTYPE, data, **options)


def directory(name, mode=0o755, **options):
    return member(name, tarfile.DIRTYPE, mode=mode, **options)


def symlink(name, target):
    return member(name, tarfile.SYMTYPE, link=target, mode=0o777)


def hardlink(name, target, **options):
    return member(name, tarfile.LNKTYPE, link=target, **options)


def tar(*members, compression=""):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}", format=tarfile.PAX_FORMAT) as archive:
        for info, data in members:
            archive.addfile(info, io.BytesIO(data))
    return buffer.getvalue()


def tar_of_directory(root):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.add(root, ".")
    return buffer.getvalue()


def layer_members(blob):
    return tarfile.open(fileobj=io.BytesIO(gzip.decompress(blob))).getmembers()


def shell_layer():
    """A static busybox, and a user who is not root."""
    programs = "sh cat echo id ls sleep test touch stat find df ip sha256sum readlink rm"
    programs += " grep mkdir ln chown chmod mkfifo mv stty tty wget httpd hostname head wc true"
    programs = programs.split()
    return tar(
        directory("bin"),
        file("bin/busybox", Path("/bin/busybox").read_bytes(), mode=0o755),
        *[symlink(f"bin/{name}", "busybox") for name in programs],
        directory("etc"),
        directory("tmp", 0o1777),
        file("etc/passwd", "root:x:0:0::/root:/bin/sh\njenkins:x:1000:1001::/home/jenkins:\n"),
        file("etc/group", "root:x:0:\nvideo:x:44:jenkins\njenkins:x:1001:\n"),
    )


def loaded_files(*programs):
    """The libraries that they need, and the loader."""
    paths = {
        word
        for word in subprocess.check_output(["ldd", *programs], text=True).split()
        if word.startswith("/") and word[-1] != ":"
    }
    return [file(path[1:], Path(path).read_bytes(), mode=0o755) for path in sorted(paths)]


def program_layer(path):
    """One of this machine's programs, and what it loads."""
    return tar(file(path[1:], Path(path).read_bytes(), mode=0o755), *loaded_files(path))


class Executable(bytes):
    """Content that a zip marks as executable."""


def zip_of(files, method=zipfile.ZIP_DEFLATED, level=None, streamed=False, zip64=False):
    class Unseekable(io.BytesIO):  # makes zipfile put sizes after the data
        def seek(self, *_):
            raise OSError

    buffer = Unseekable() if streamed else io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in files.items():
            info = zipfile.ZipInfo(name)
            info.compress_type, info._compresslevel = method, level
            info.external_attr = (stat.S_IFREG | (0o755 if isinstance(data, Executable) else 0o644)) << 16
            if name.endswith("/"):
                info.external_attr = (stat.S_IFDIR | 0o755) << 16
            with archive.open(info, "w", force_zip64=zip64) as entry:
                entry.write(data.encode() if isinstance(data, str) else data)
    return buffer.getvalue()


def wheel(
    where,
    name,
    version,
    files,
    tag="py3-none-any",
    metadata="",
    entry_points=None,
    purelib=True,
    unlisted=None,
    **zip_options,
):
    """`{data}` and `{info}` in a file's name stand for the wheel's two special directories."""
    info = f"{name}-{version}.dist-info"
    files = {path.format(data=f"{name}-{version}.data", info=info): data for path, data in files.items()}
    files[f"{info}/METADATA"] = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}\nText.\n"
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nRoot-Is-Purelib: {purelib}\nTag: {tag}\n"
    if entry_points:
        files[f"{info}/entry_points.txt"] = entry_points
    record = io.StringIO()
    for path, data in files.items():
        data = data.encode() if isinstance(data, str) else data
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        if not path.endswith("/"):
            csv.writer(record).writerow([path, f"sha256={digest}", len(data)])
    files[f"{info}/RECORD"] = record.getvalue() + f"{info}/RECORD,,\n"
    path = where / f"{name}-{version}-{tag}.whl"
    where.mkdir(parents=True, exist_ok=True)
    path.write_bytes(zip_of({**files, **(unlisted or {})}, **zip_options))
    return path
