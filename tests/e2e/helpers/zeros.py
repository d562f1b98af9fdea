"""Very large inputs that take little room."""

import functools
import struct
import subprocess
import tarfile
import zlib

MIB, GIB = 1 << 20, 1 << 30


@functools.cache
def zstd(data):
    return subprocess.check_output(["zstd", "-c"], input=data)


def zstd_of_zeros(size):
    """A stream may have any number of frames."""
    return zstd(bytes(64 * MIB)) * (size // (64 * MIB))


def header(name, size=0, format=tarfile.PAX_FORMAT):
    info = tarfile.TarInfo(name)
    info.size = size
    return info.tobuf(format)


def zip_of_zeros(name, size, files):
    """A zip64 whose first entry is that many zeros, a whole number of times 64 MiB."""
    deflater = zlib.compressobj(6, wbits=-15)
    zeros = bytes(64 * MIB)
    block = deflater.compress(zeros) + deflater.flush(zlib.Z_FULL_FLUSH)
    crc = functools.reduce(lambda crc, _: zlib.crc32(zeros, crc), range(size // len(zeros)), 0)
    entries = [(name, block * (size // len(zeros)) + b"\3\0", size, crc)]
    return raw_zip(
        entries + [(name, zlib.compress(data, wbits=-15), len(data), zlib.crc32(data)) for name, data in files.items()]
    )


def raw_zip(entries, repeats=1):
    """Each is a name, its deflated bytes, and the size and CRC that it claims.

    The directory lists each `repeats` times."""
    body, directory = b"", b""
    for name, deflated, size, crc in entries:
        common = struct.pack("<HHHIIIIH", 45, 0, 8, 0, crc, len(deflated), 0xFFFFFFFF, len(name))
        extra = struct.pack("<HHQ", 1, 8, size)
        directory += (
            b"PK\1\2\0\0" + common + struct.pack("<HHHHII", len(extra), 0, 0, 0, 0, len(body)) + name.encode() + extra
        ) * repeats
        body += b"PK\3\4" + common + b"\0\0" + name.encode() + deflated
    count = min(len(entries) * repeats, 0xFFFF)
    return body + directory + b"PK\5\6" + struct.pack("<IHHIIH", 0, count, count, len(directory), len(body), 0)
