"""Makes larger inputs out of a real wheel, quickly, by repeating its compressed bytes.

Usage: enlarge.py wheel WHEEL OUTPUT TIMES
       enlarge.py layer WHEEL OUTPUT DIRECTORY GIGABYTES FILES    (prints the digest and the diff ID)
"""

import copy
import gzip
import hashlib
import shutil
import struct
import sys
import tarfile
import zipfile
from collections.abc import Iterator


def enlarge_wheel(wheel: str, output: str, times: int) -> None:
    """Its files of over a megabyte come that many times."""
    shutil.copy(wheel, output)
    with open(wheel, "rb") as source, zipfile.ZipFile(output, "a") as archive:
        assert archive.fp
        archive.writestr("torch/copies", str(times))
        for member in [each for each in archive.infolist() if each.file_size > 1e6 and "-info/" not in each.filename]:
            source.seek(member.header_offset + 26)
            source.seek(sum(struct.unpack("<HH", source.read(4))), 1)
            stored = source.read(member.compress_size)
            for number in range(1, times):
                twin = copy.copy(member)
                twin.filename, twin.header_offset, twin.extra = f"{member.filename}.{number}", archive.fp.tell(), b""
                archive.fp.write(twin.FileHeader() + stored)
                archive.filelist.append(twin)
        archive.start_dir = archive.fp.tell()


def header(name: str, size: int) -> bytes:
    member = tarfile.TarInfo(name)
    member.size = size
    return member.tobuf()


def layer_pieces(library: bytes, directory: str, gigabytes: float, files: int) -> Iterator[tuple[bytes, bytes]]:
    """Each is a part of the tar, and the gzip member that holds it."""

    def piece(plain: bytes) -> tuple[bytes, bytes]:
        return plain, gzip.compress(plain, 1, mtime=0)

    for group in range(files // 100):
        names = (f"{directory}/include/part-{group}/kernel_{group}_{each}.hpp" for each in range(100))
        yield piece(b"".join(header(name, 512) + name.encode().ljust(512) for name in names))
    content = piece(library)
    for number in range(round(gigabytes * 1e9 / len(content[1]))):
        yield piece(header(f"{directory}/lib/library-{number}.so", len(library)))
        yield content
    yield piece(bytes(1024))


def make_layer(wheel: str, output: str, directory: str, gigabytes: float, files: int) -> None:
    with zipfile.ZipFile(wheel) as archive, archive.open("torch/lib/libtorch_cuda.so") as member:
        member.seek(256 << 20)
        library = member.read(128 << 20)
    digest, diff_id = hashlib.sha256(), hashlib.sha256()
    with open(output, "wb") as blob:
        for plain, packed in layer_pieces(library, directory, gigabytes, files):
            diff_id.update(plain)
            digest.update(packed)
            blob.write(packed)
    print(f"sha256:{digest.hexdigest()} sha256:{diff_id.hexdigest()}")


if __name__ == "__main__":
    kind, wheel_path, output_path, *rest = sys.argv[1:]
    if kind == "wheel":
        enlarge_wheel(wheel_path, output_path, int(rest[0]))
    else:
        make_layer(wheel_path, output_path, rest[0], float(rest[1]), int(rest[2]))
