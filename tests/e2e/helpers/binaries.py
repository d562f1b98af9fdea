"""Small libraries with GPU code, from the real gcc and the real clang-offload-bundler, and kpack's files."""

import functools
import os
import struct
import subprocess
import tempfile
from pathlib import Path

from helpers.archives import file


def bundle(*targets, version=None):
    """A bundle for one source file. A `version` makes it a compressed one of that version."""
    ids = ["host-x86_64-unknown-linux-gnu"]
    ids += [
        f"hip-spirv64-amd-amdhsa--{each}" if "spirv" in each else f"hipv4-amdgcn-amd-amdhsa--{each}" for each in targets
    ]
    with tempfile.TemporaryDirectory() as directory:
        code, output = Path(directory, "code"), Path(directory, "bundle")
        code.write_bytes(b"machine code" * 50)
        flags = ["-type=o", "-bundle-align=4096", f"-targets={','.join(ids)}", f"-output={output}", "-input=/dev/null"]
        flags += [f"-input={code}"] * len(targets) + ["-compress"] * bool(version)
        env = {**os.environ, "COMPRESSED_BUNDLE_FORMAT_VERSION": str(version or 3)}
        subprocess.run(["clang-offload-bundler-22", *flags], env=env, check=True)
        return output.read_bytes()


def fat_section(*bundles):
    """As a linker joins the bundles of several objects."""
    return b"".join(each + b"\0" * (-len(each) % 4096) for each in bundles[:-1]) + bundles[-1] + b"\0"


@functools.cache
def code_for(*targets):
    return fat_section(bundle(*targets))


def library(soname="", source="", needs=(), gpu_code=None, sections=None, flags=(), version=None):
    """`needs` are libraries' bytes. With a `version`, all of the source's symbols have that."""
    sections = {**({} if gpu_code is None else {".hip_fatbin": gpu_code}), **(sections or {})}
    with tempfile.TemporaryDirectory() as directory:

        def saved(name, content):
            Path(directory, name).write_bytes(content)
            return f"{directory}/{name}"

        for name, content in sections.items():
            source += f'\n__asm__(".pushsection {name},\\"a\\"; .incbin \\"{saved(name, content)}\\"; .popsection");'
        flags = [*flags, *([f"-Wl,-soname,{soname}"] if soname else [])]
        if version:
            flags.append("-Wl,--version-script=" + saved("versions", f"{version} {{ global: *; }};".encode()))
        inputs = [saved("a.c", source.encode()), *[saved(f"{i}.so", each) for i, each in enumerate(needs)]]
        output = Path(directory, "out")
        command = ["gcc", "-shared", "-fPIC", "-nostdlib", "-w", "-Wl,--no-as-needed", *flags, *inputs, "-o", output]
        subprocess.run(command, check=True)
        return output.read_bytes()


def module(name, calls=(), **options):
    """An extension module that Python can really import, if it finds all the functions that it `calls`."""
    source = "".join(f"void {each}(void);" for each in calls)
    source += "void use(void) {" + "".join(f"{each}();" for each in calls) + "}"
    source += f"""
        static struct {{ long count; void *type, *init; long index; void *copy; const char *name; void *rest[7]; }}
            definition = {{1, 0, 0, 0, 0, "{name}"}};
        void *PyModuleDef_Init(void *);
        void *PyInit_{name}(void) {{ return PyModuleDef_Init(&definition); }}"""
    return library(source=source, **options)


def packed(value):
    """MessagePack, by its specification."""
    if isinstance(value, dict):
        return struct.pack(">BI", 0xDF, len(value)) + b"".join(packed(k) + packed(v) for k, v in value.items())
    if isinstance(value, list):
        return struct.pack(">BI", 0xDD, len(value)) + b"".join(map(packed, value))
    if isinstance(value, str):
        return struct.pack(">BI", 0xDB, len(value)) + value.encode()
    return struct.pack(">BQ", 0xCF, value)


def split_library(soname, name, *archives):
    reference = packed({"kpack_search_paths": list(archives), "kernel_name": name})
    return library(soname, gpu_code=b"\0" * 64, sections={".rocm_kpack_ref": reference})


def kpack(target, *bundles):
    """In the layout that the sources of ROCm/rocm-kpack give. A bundle is named as in "lib/liba.so#0"."""
    toc = {name: {target: {"type": "hsaco", "ordinal": i, "original_size": 4}} for i, name in enumerate(bundles)}
    blobs = [{"offset": 64, "size": 4}] * len(bundles)
    index = {"format_version": 1, "gfx_arches": [target], "compression_scheme": "none", "blobs": blobs, "toc": toc}
    return struct.pack("<4sIQ", b"KPAK", 1, 68).ljust(64, b"\0") + b"code" + packed(index)


def tensile_files(directory, *targets):
    names = ["TensileLibrary_lazy_{}.dat", "Kernels.so-000-{}.hsaco"]
    return [file(f"{directory}/{name.format(each)}", "kernels") for each in targets for name in names]
