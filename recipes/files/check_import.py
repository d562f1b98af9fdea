"""Fails unless a package is imported from the files that were just installed.

Usage: check_import.py PACKAGE (--distribution NAME | --below DIRECTORY) [--commit COMMIT]

A bare import proves little: a checkout in the working directory can hide the package, and the
import then gives an empty namespace. So the package is sought as `python -c` would seek it.
"""

import argparse
import importlib.metadata
import importlib.util
import re
import sys
from pathlib import Path


def origin_of(package: str) -> Path:
    sys.path[0] = ""
    spec = importlib.util.find_spec(package)
    if spec is None:
        sys.exit(f"{package} cannot be imported")
    if spec.origin is None:
        places = ", ".join(spec.submodule_search_locations or [])
        sys.exit(f"{package} is an empty namespace package: {places} hides the installed one")
    return Path(spec.origin).resolve()


def check_distribution(name: str, origin: Path, commit: str) -> None:
    distribution = importlib.metadata.distribution(name)
    print(name, distribution.version)
    files = [path for path in distribution.files or [] if path.name == origin.name]
    if origin not in [Path(path.locate()).resolve() for path in files]:
        sys.exit(f"{origin} is not among the installed files of {name}")
    built_from = re.search(r"\+.*?g(?:it)?([0-9a-f]{7,})", distribution.version)
    if commit and not (built_from and commit.startswith(built_from[1])):
        sys.exit(f"{name} {distribution.version} was not built from {commit}")


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("package")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--distribution")
    source.add_argument("--below", type=Path)
    parser.add_argument("--commit", default="")
    arguments = parser.parse_args()

    origin = origin_of(arguments.package)
    print(origin)
    if arguments.distribution:
        check_distribution(arguments.distribution, origin, arguments.commit)
    elif arguments.below.resolve() not in origin.parents:
        sys.exit(f"{origin} is not below {arguments.below}")


if __name__ == "__main__":
    main()
