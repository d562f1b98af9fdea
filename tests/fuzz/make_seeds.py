"""Writes a first input or more for each fuzz target. It uses the end-to-end tests' helpers.

Usage: PYTHONPATH=tests/e2e make_seeds.py GRAFT DIRECTORY"""

import gzip
import hashlib
import json
import lzma
import re
import subprocess
import sys
import tempfile
import zipfile
import zlib
from pathlib import Path

from helpers import binaries, nights, pytorch
from helpers.archives import directory, file, hardlink, symlink, tar, wheel
from helpers.checks import junit
from helpers.graft import REPOSITORY

TEXT = (REPOSITORY / "README.md").read_bytes()[:1500]
LAYERS = [
    tar(
        directory("d", xattrs={"user.a": "b"}),
        file("d/" + "n" * 120, "text"),
        symlink("l", "d"),
        hardlink("l/h", "d/" + "n" * 120),
    ),
    tar(file("etc/passwd", "root:x:0:0"), file("etc/.wh.gone"), file("etc/.wh..wh..opq"), symlink("up", "../etc")),
    tar(file("a.py", "1"), file("__pycache__/a.cpython-311.pyc")),
]
CATALOGUE = json.dumps(
    {
        "default_scenarios": [{"isl": 1, "osl": 2, "concurrency": [4, 8]}],
        "models": [
            {
                "display": "M",
                "path": "org/m",
                "prefix": "m",
                "runner": "r",
                "config": {"tp": 8},
                "variants": [{"suffix": "-a", "conc_max": 4}],
            }
        ],
    }
)
DOCKERFILE = """# escape=\\
ARG A=1 B
FROM --platform=linux/amd64 base:${A:-2} AS one
ENV X="$A y" Z='${B:+z}'
RUN --mount=type=secret,id=s,target=/s --network=none a \\
    b
FROM one
COPY --from=0 --chown=1:2 --chmod=644 ["a b", "/c/"]
ADD a* .
WORKDIR w
EXPOSE 80-82/udp
SHELL ["sh", "-c"]
LABEL a b
VOLUME /v
USER u
STOPSIGNAL 9
ENTRYPOINT a
CMD ["b"]
"""


def written_by(graft, work):
    """The documents and indexes of a small job, by their paths."""

    def run(*arguments):
        subprocess.run(
            [graft, *arguments],
            cwd=work,
            env={"GRAFT_HOME": str(work / "store"), "PATH": "/usr/sbin:/usr/bin:/bin"},
            check=True,
            stdout=subprocess.DEVNULL,
        )

    (work / "a.tar").write_bytes(tar(file("d/a", "text"), file("passwd", "root:x:0:0"), symlink("l", "d")))
    (work / "r.yaml").write_text(
        json.dumps(
            {
                "graft": 1,
                "base": "scratch",
                "steps": [{"unpack": {"from": "a.tar", "to": "/etc"}}],
                "checks": [
                    {
                        "name": "c",
                        "matrix": [{"id": "a"}],
                        "run": "echo 1",
                        "metrics": [{"name": "m", "pattern": "(1)", "better": "lower"}],
                    }
                ],
            }
        )
    )
    run("resolve", "r.yaml", "-o", "lock.json")
    run("publish", "r.yaml", "--stage")
    run("check", "graft-results/stage.json", "--here")
    run("report", "graft-results", "--history", "history.json", "--record", "--regressions", "regressions.json")
    return {str(path.relative_to(work)): path.read_bytes() for path in work.rglob("*") if path.is_file()}


def blob_beside(seek_index):
    return re.sub(r"indexes/2/(\w+)/own", r"blobs/sha256/\1", seek_index)


def seeds(graft, work):
    made = written_by(graft, work)
    documents = [data for data in made.values() if data.startswith(b"{")]
    recipes = [path.read_text() for path in REPOSITORY.glob("recipes/*.yaml")]
    files = {"p/a.py": TEXT[:200], "p/": "", "{data}/scripts/s": "#!python\n", "{data}/headers/h": ""}
    return {
        "deflate": [
            gzip.compress(TEXT),
            lzma.compress(TEXT),
            *[zlib.compress(TEXT[:size], level, -15) for size in (9, 1500) for level in (0, 6)],
        ],
        "layer": [layer.rstrip(b"\0") + bytes(1536) for layer in LAYERS],
        "index": [
            subprocess.check_output(["zstd", "-dc"], input=data)[89:]
            for name, data in made.items()
            if "indexes/1/" in name
        ],
        "spans": [
            subprocess.check_output(["zstd", "-dc"], input=data) + made.get(blob_beside(name), b"")
            for name, data in made.items()
            if name.endswith("/own")
        ],
        "zip": [
            wheel(work, "p", "1", files, entry_points="[console_scripts]\nc = p.a:f\n", **options).read_bytes()
            for options in ({}, {"method": zipfile.ZIP_STORED}, {"zip64": True, "streamed": True})
        ],
        "python": [
            'p/a.py,sha256=a,1\r\n"../a,b",,\n',
            "Name: p\nVersion: 1\nRequires-Dist: q[a]>=1; python_version < '3.12' and extra == ''\n",
            "1!2.0rc1.post2.dev3+a\n~=2.0,!=2.1.*",
            "[console_scripts]\npip = a.b:c [d]\n",
            "u:g\nu:x:1:2::/h:\ng:x:3:u\n",
            "p-1-1-cp311-abi3-manylinux_2_28_x86_64.whl\nPackage: libc6\nStatus: install ok installed\nVersion: 2.36\n",
            "home = /usr/bin\nversion = 3.11.2\n",
        ],
        "words": [
            "a.io:1/b/c:d-20260102@sha256:" + "0" * 64,
            "oci:d:t",
            "docker-archive:f:n:t",
            'Bearer realm="a\\"b",scope=c',
            "A=b\n# c\n",
            '<//b/c?d>; rel="next"',
            "https://a:b@c:1/d%20?e#f",
            '{{range $i, $w := .Cmd}}{{if and $w (eq $i 0)}}{{$w | printf "%-5s"}}{{else}}{{break}}{{end}}{{end -}} ',
            '{{$x := split .Id ":"}}{{$x = slice $x 1}}{{json $x}}{{.Label `a`}}{{index .Labels "a"}}{{/* c */}}',
            'type=bind,"source=a,b",ro=1',
            "1h30m",
            "1.5g",
            "5%",
            "2026-01-02T03:04:05.6+01:00",
            "a/**/[b]*\na/c/bd",
            "--shm-size=8g -v /a:/b:ro --gpus 'device=0' --ulimit memlock=-1:-1 --device "
            "/dev/a:/b:r --cap-add ALL -eA=b --network host",
        ],
        "recipe": [
            *recipes,
            *[f"{text}\0{CATALOGUE}" for text in recipes if "matrix" in text],
            pytorch.workflow(pytorch.build_job()),
        ],
        "dockerfile": [DOCKERFILE, "**/*.py\n!a/b\n"],
        "documents": [
            *documents,
            CATALOGUE,
            '{"auths": {"https://registry.test": {"auth": "YTpi"}}}',
            '{"schemaVersion": 2, "manifests": [{"digest": "sha256:%s", "size": 1, "platform": {"os": "linux"}}]}'
            % ("0" * 64),
        ],
        "binaries": [
            binaries.module(
                "m",
                ["f"],
                gpu_code=binaries.code_for("gfx942"),
                needs=[binaries.library("liba.so", "void f(void) {}", version="V")],
                flags=["-Wl,-z,noseparate-code"],
            ),
            binaries.split_library("liba.so", "a", "a_@GFXARCH@.kpack"),
            *[binaries.bundle("gfx942:xnack-", "gfx950", version=version) for version in (None, 2, 3)],
            binaries.kpack("gfx942", "a#0"),
            Path("/etc/ld.so.cache").read_bytes(),
        ],
        "reports": [
            *documents,
            junit(a="pass", b="failure"),
            nights.suite(nights.bench("b", 1.5)),
            nights.atom_result(),
            '{"runs": [{"date": "2026-01-02", "gpu": "g", "ops": {"o": {"t": {"tileops": {"latency_ms": 1}}}}}]}',
        ],
    }


with tempfile.TemporaryDirectory() as scratch:
    for target, inputs in seeds(sys.argv[1], Path(scratch)).items():
        corpus = Path(sys.argv[2], target)
        corpus.mkdir(parents=True, exist_ok=True)
        for seed in inputs:
            seed = seed.encode() if isinstance(seed, str) else seed
            (corpus / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
