"""The files by which graft knows a Python and its projects. It never runs one to build."""

import os

from helpers.archives import directory, file, symlink

SITE = "opt/env/lib/python3.11/site-packages"
PATH = {"Env": ["PATH=/opt/env/bin:/bin"]}
INTERPRETER = [
    file("opt/env/bin/python3.11", mode=0o755),
    symlink("opt/env/bin/python", "python3.11"),
    file("opt/env/include/python3.11/patchlevel.h", '#define PY_VERSION "3.11.4"'),
    file("var/lib/dpkg/status", "Package: libc6\nStatus: install ok installed\nVersion: 2.31-13\n\n"),
    directory(SITE, owner=1000),
]


def installed(name, version, files, metadata=""):
    info = f"{name}-{version}.dist-info"
    record = "".join(f"{path},,\n" for path in [*files, f"{info}/METADATA", f"{info}/RECORD"])
    return [
        file(f"{SITE}/{info}/METADATA", f"Name: {name}\nVersion: {version}\n{metadata}"),
        file(f"{SITE}/{info}/RECORD", record),
        *[file(os.path.normpath(f"{SITE}/{path}"), "old") for path in files],
    ]
