"""All that the tests download. Run as a program, it fetches what is missing, as scripts/test does while it compiles."""

import os
import shutil
import sys

from helpers.cache import (
    CondaEnvironment,
    DebianExperimental,
    DebianPackages,
    DebianSystem,
    GoProgram,
    VirtualEnvironment,
    Wheels,
)

SERIES = f"{sys.version_info.major}.{sys.version_info.minor}"
SYSROOT = "sysroot_linux-" + ("64" if os.uname().machine == "x86_64" else "aarch64")
PYTORCH_PREFIX = f"/opt/conda/envs/py_{SERIES}"

# An old and a new version of each.
PUBLISHED = {
    "six": ("1.16.0", "1.17.0"),  # a single module
    "MarkupSafe": ("2.1.5", "3.0.2"),  # an extension module, with manylinux tags
    "greenlet": ("3.0.3", "3.1.1"),  # headers
    "jmespath": ("0.10.0", "1.0.1"),  # a script with the #!python placeholder
    "tqdm": ("4.66.4", "4.67.1"),  # an entry point
    "ipykernel": ("6.29.0", "6.29.5"),  # data files
    "protobuf": ("4.25.3", "5.29.3"),  # abi3, in a namespace package
    "Jinja2": ("3.1.2", "3.1.5"),  # its dist-info changes case
    "ruamel.yaml": ("0.17.40", "0.18.10"),  # a dot in its name
    "coverage": ("7.4.4", "7.6.10"),  # several entry points
}
OLD_WHEELS = Wheels(*[f"{name}=={old}" for name, (old, _) in PUBLISHED.items()])
NEW_WHEELS = Wheels(*[f"{name}=={new}" for name, (_, new) in PUBLISHED.items()])
# Two generations of projects that depend on each other, for an index.
EARLIER_PROJECTS = Wheels(
    *"""
    click==8.0.4 commonmark==0.9.1 flask==2.2.5 idna==3.4 packaging==23.2 pydantic==1.10.21 requests==2.28.2
    rich==12.6.0 urllib3==1.26.20
    """.split()
)
LATER_PROJECTS = Wheels(
    *"""
    annotated-types==0.7.0 anyio==4.8.0 blinker==1.9.0 certifi==2024.12.14 charset-normalizer==3.4.1 click==8.1.8
    colorama==0.4.6 einops==0.8.0 flask==3.1.0 h11==0.14.0 h2==4.1.0 hpack==4.0.0 httpcore==1.0.7 httpx==0.28.1
    hyperframe==6.0.1 idna==3.10 iniconfig==2.0.0 itsdangerous==2.2.0 linkify-it-py==2.0.3 markdown-it-py==3.0.0
    mdurl==0.1.2 packaging==24.2 pluggy==1.5.0 pydantic==2.10.5 pydantic-core==2.27.2 pygments==2.19.1
    PySocks==1.7.1 pytest==8.3.4 python-dateutil==2.9.0.post0 PyYAML==6.0.2 requests==2.32.3 rich==13.9.4
    sniffio==1.3.1 typing-extensions==4.12.2 uc-micro-py==1.0.3 urllib3==2.3.0 werkzeug==3.1.3
    """.split()
)
CURRENT_PIP = Wheels("pip==25.3")
SETUPTOOLS = Wheels("setuptools==75.8.0")
NVRTC = Wheels("nvidia-cuda-nvrtc-cu12==12.6.77")
VALIDATORS = VirtualEnvironment("cyclonedx-python-lib[json-validation]==11.14.0", "in-toto-attestation==0.9.3")
JUNIT_PRODUCERS = VirtualEnvironment(
    "pytest==8.3.4",
    "pytest-rerunfailures==15.0",
    "pytest-subtests==0.14.1",
    "pytest-timeout==2.3.1",
    "pytest-xdist==3.6.1",
    "unittest-xml-reporting==3.2.0",
)

SETUPTOOLS_SCM = VirtualEnvironment("setuptools-scm==8.1.0")

ROCRAND_5 = DebianPackages("librocrand1", release="bookworm")
CURRENT_RUNC = DebianPackages("runc", "libc6", "libseccomp2", release="unstable")
DOCKER = DebianPackages("docker.io", "containerd")
CURRENT_DOCKER = DebianPackages("docker.io", "docker-cli", "docker-buildx", "containerd", release="unstable")
SLURM = DebianPackages(
    "slurmctld",
    "slurmd",
    "slurm-client",
    "slurm-wlm-basic-plugins",
    "libhwloc15",
    "libnuma1",
    "libdbus-1-3",
    "libpam0g",
)
SUPPLY_CHAIN = DebianPackages("oras", "cosign", release="unstable")  # no stable release has cosign 3
SECOND_REGISTRY = GoProgram(
    "golang-github-google-go-containerregistry-dev",
    release="trixie",
    program="github.com/google/go-containerregistry/cmd/registry",
)

BOOKWORM = DebianSystem("ca-certificates", "git", "runc", release="bookworm")
TRIXIE = DebianSystem("ca-certificates", "git", "runc", release="trixie")
TRIXIE_WITH_APPARMOR = DebianSystem("apparmor", "ca-certificates", "git", "runc", release="trixie")

# Neither Debian nor PyPI has these from their makers.
CONDA_PYTHON = CondaEnvironment(f"python={SERIES}", "pip", destination="/opt/conda")
PYTORCH_CONDA_PYTHON = CondaEnvironment(f"python={SERIES}", "pip", destination=PYTORCH_PREFIX)
FREE_THREADED_PYTHON = CondaEnvironment("python-freethreading=3.13", destination="/opt/conda")
HIP_6 = CondaEnvironment("hip-runtime-amd=6.3.3")
GLIBC_2_28 = CondaEnvironment(f"{SYSROOT}=2.28")
OLDEST_LIBRARIES = CondaEnvironment(f"{SYSROOT}=2.34", "libstdcxx-ng=12", "libgcc-ng=12", "openssl=3.0")
ACTIONLINT = CondaEnvironment("actionlint")

# Only scripts/soak uses these, and fetches them when it does.
CONTAINERD_2 = DebianPackages("containerd", release="unstable")
BOOKWORM_WITH_ONLY_GIT = DebianSystem("ca-certificates", "git", release="bookworm")
ROCM_7 = DebianExperimental(
    "libamdhip64-7", "libhiprtc7", "libhiprtc-builtins7", "librocblas5", "libhipblaslt1", "librocrand1", "librccl1"
)
JAX_PLUGIN = Wheels("jax-rocm7-plugin==0.12.1", "--python-version=3.12")
LLVM_TOOLS = DebianPackages("llvm-22")
ROCM_7_HEADERS = DebianPackages(
    *[f"lib{name}-dev/experimental" for name in ("amdhip64", "rocblas", "hipblaslt", "hipblas-common", "rocrand")],
    release="experimental",
)


def fetch_all():
    wanted = [OLD_WHEELS, NEW_WHEELS, SETUPTOOLS, NVRTC, VALIDATORS, DOCKER, SLURM, SUPPLY_CHAIN, SECOND_REGISTRY]
    wanted += [JUNIT_PRODUCERS, SETUPTOOLS_SCM, CURRENT_RUNC, BOOKWORM, TRIXIE, TRIXIE_WITH_APPARMOR, CURRENT_DOCKER]
    wanted += [ROCRAND_5, EARLIER_PROJECTS, LATER_PROJECTS, CURRENT_PIP]
    if shutil.which("micromamba"):
        wanted += [CONDA_PYTHON, PYTORCH_CONDA_PYTHON, FREE_THREADED_PYTHON]
        wanted += [HIP_6, GLIBC_2_28, OLDEST_LIBRARIES, ACTIONLINT]
    for download in wanted:
        download.directory()


if __name__ == "__main__":
    fetch_all()
