"""aiter and ATOM built from their sources, with real git and pip and loopback servers."""

import json
import re
import time

import pytest

from helpers.atom import ATOM_TEST, PYPROJECT, SETUP, settings
from helpers.checks import give_gpu, statuses
from helpers.git import commit, git
from helpers.graft import REPOSITORY, digest_of

AITER = (
    "import aiter.built, pybind11, triton; "
    "print(aiter.where, aiter.built.archs, open('/app/aiter-test/3rdparty/ck/ck.hpp').read())"
)


def test_the_dockerfile_that_aiters_workflow_generates(graft, upstreams):
    graft.write(
        "Dockerfile.mod",
        f"""FROM {upstreams.base}

RUN echo "=== before ===" && pip show amd-aiter || true
RUN pip uninstall -y amd-aiter
RUN pip install --upgrade "pybind11>=3.0.1"
RUN pip show pybind11
RUN rm -rf /app/aiter-test
RUN git clone --no-checkout {upstreams.host}/aiter.git /app/aiter-test && \\
    cd /app/aiter-test && \\
    git checkout --force {upstreams.aiter_commit} && \\
    git submodule sync && git submodule update --init --recursive && \\
    MAX_JOBS=64 PREBUILD_KERNELS=0 GPU_ARCHS=gfx950 pip install -e . && \\
    ./.github/scripts/install_triton.sh
RUN echo "=== triton ===" && pip show triton || true
RUN echo "=== after ===" && pip show amd-aiter || true
""",
    )
    log = graft.run(
        "build", "--network=host", "--no-cache", "-t", "aiter-ci:atom-test", "-f", "Dockerfile.mod", "."
    ).stderr
    assert re.findall(r"^Version: (.*)", log, re.M) == ["1", "3.0.4", "3.0.4", "2"]
    assert graft.out("run", "--rm", "aiter-ci:atom-test", "python", "-c", AITER) == "wanted gfx950 kernels"


@pytest.mark.parametrize("machine", ["root"], indirect=True)
def test_aiter_source_builds_one_image_for_every_models_job(machine, upstreams, target, buildah):
    names = ["DeepSeek-R1-0528", "gpt-oss-120b", "Kimi-K2.7-Code-MXFP4", "MiniMax-M2.7-MXFP4"]
    models = [
        {
            "model_name": name,
            "model_path": "m",
            "runner": "linux-atom-mi35x-1",
            "test_level": "nightly",
            "env_vars": "A=1",
            "extraArgs": "-x",
            "accuracy_threshold": 0.9,
        }
        for name in names
    ]
    commit(
        upstreams.atom,
        {
            ".github/benchmark/models_accuracy.json": json.dumps(models),
            ".github/scripts/atom_test.sh": ATOM_TEST,
            "scripts/a": "",
            ".github/scripts/download_model_with_lock.sh": "",
            "atom/__init__.py": "",
        },
    )
    machine.write("models/m/score", json.dumps({"results": {"gsm8k": {"exact_match,flexible-extract": 0.95}}}))
    arguments = [
        "aiter-source",
        *settings(
            base=upstreams.base,
            source=f"{upstreams.host}/aiter.git",
            commit=upstreams.aiter_commit[:8],
            atom=f"{upstreams.host}/ATOM.git",
            to=target.name,
            model_cache="models",
        ),
    ]
    digest = digest_of(machine.run("publish", *arguments))
    assert (
        target.tags() == {"latest": digest}
        and buildah.run(target.name, "python", "-c", AITER) == "wanted gfx950 kernels"
    )

    arguments += ["--set", "gpu=true"]
    assert [
        job["cell"] for job in json.loads(machine.out("matrix", *arguments, "--only", "accuracy"))["include"]
    ] == names[:3]
    assert digest_of(machine.run("publish", *arguments, "--set", "levels=nightly", "--stage")) == digest
    jobs = json.loads(machine.out("matrix", "graft-results/stage.json", "--only", "accuracy"))["include"]
    assert [job["runner"] for job in jobs] == ["linux-aiter-mi35x-1"] * 2 + ["linux-aiter-do-mi350x-4"] * 2
    assert (jobs[3]["env_vars"], jobs[3]["extraArgs"]) == (
        "A=1\nHSA_NO_SCRATCH_RECLAIM=1",
        "-x -tp 2 --enforce-eager --level 0",
    )
    give_gpu(machine, 90500)
    machine.run("check", "graft-results/stage.json", "--only", "accuracy")
    assert [statuses(machine.results()["checks"])[name] for name in names] == ["passed"] * 4


RELEASE = """ARG BASE_IMAGE="127.0.0.1:1/unset"
ARG GPU_ARCH="gfx942;gfx950"
FROM ${BASE_IMAGE} AS base
ARG GPU_ARCH
ENV GPU_ARCH_LIST=$GPU_ARCH
RUN pip install pybind11 triton && pip uninstall -y amd-aiter atom && rm -rf /app

FROM base AS build_rccl
RUN mkdir -p /app/rccl/release && echo "$GPU_ARCH_LIST" > /app/rccl/release/rccl.deb

FROM base AS build_aiter
ARG AITER_REPO
ARG AITER_COMMIT="HEAD"
RUN git clone $AITER_REPO /app/aiter-test && cd /app/aiter-test && git checkout $AITER_COMMIT && \\
    git submodule update --init --recursive
RUN ulimit -n 4096 && python - <<'EOF'
import os
open("/app/aiter-test/archs", "w").write(os.environ["GPU_ARCH_LIST"])  # not $GPU_ARCH
EOF

FROM base AS build_wheel
RUN pip download --no-deps -d /wheels vllm

FROM scratch AS wheel
COPY --from=build_wheel /wheels/*.whl /

FROM base AS atom_image
ARG ATOM_REPO
ARG ATOM_COMMIT="HEAD"
COPY --from=build_rccl /app/rccl/release/*.deb /tmp/rccl/
COPY --from=build_aiter /app/aiter-test /app/aiter-test
RUN cd /app/aiter-test && \\
    # Both stages have written the list.
    test $(cat archs) = $(cat /tmp/rccl/rccl.deb) && GPU_ARCHS=$(cat archs) pip install -e .
RUN --mount=type=bind,from=wheel,target=/tmp/wheel pip install /tmp/wheel/*.whl
ARG CACHEBUST=1
RUN git clone $ATOM_REPO /app/ATOM && cd /app/ATOM && git checkout $ATOM_COMMIT && pip install -e .
CMD ["/bin/bash"]
"""
VLLM = (
    "ARG OOT_BASE_IMAGE\nFROM ${OOT_BASE_IMAGE}\nARG VLLM_COMMIT\nARG MAX_JOBS\n"
    'LABEL vllm="${VLLM_COMMIT}"\nCOPY docker/a.patch /tmp/\nRUN pip install vllm\n'
)


def answers(total):
    return {
        "atom/examples/simple_inference.py": "print('Completion: 2, 3, 5, 7, 11, 13, 17, 79, 83, 89, 97')\n"
        f"print('Completion: 1 + 2 + 3 = {total}')"
    }


@pytest.mark.parametrize("machine", ["root"], indirect=True)
def test_atom_release_keeps_the_rules_for_tags_and_its_inference_can_fail(machine, upstreams, target, buildah):
    commit(
        upstreams.atom,
        {
            "docker/atom_release.dockerfile": RELEASE,
            "docker/vllm_release.dockerfile": VLLM,
            "docker/a.patch": "",
            "atom/__init__.py": "",
            "setup.py": SETUP.format("atom", "atom"),
            "pyproject.toml": PYPROJECT,
            **answers(6),
        },
    )
    git(upstreams.atom, "checkout", "-qb", "fix/a+b")
    commit(upstreams.atom, answers(7))
    git(upstreams.atom, "checkout", "-q", "main")
    arguments = [
        "atom-release",
        *settings(
            source=f"{upstreams.host}/ATOM.git",
            aiter=f"{upstreams.host}/aiter.git",
            aiter_commit=upstreams.aiter_commit,
            base=upstreams.base,
            to=target.name,
        ),
    ]
    main = machine.json("publish", *arguments, "--set", "branch=main")
    assert re.fullmatch(r"nightly_\d{12} latest", " ".join(main["tags"]))
    assert buildah.run(target.name, "python", "-c", AITER) == "wanted gfx942;gfx950 kernels"
    assert buildah.run(target.name, "python", "-c", "import os, vllm; print(os.path.exists('/tmp/wheel'))") == "False"
    side = machine.json("publish", *arguments, "--set", "branch=fix/a+b")
    assert (
        re.fullmatch(r"nightly_\d{12}-fix-a-b", " ".join(side["tags"]))
        and target.tags()["latest"] == main["digest"] != side["digest"]
    )
    assert machine.json("publish", *arguments, "-t", "custom")["tags"] == ["custom"]

    give_gpu(machine, 90402)
    for image, status in [(main, 0), (side, 3)]:
        machine.run(
            "check", image["image"], "--recipe", *arguments, "--set", "gpu=true", "--only", "inference", status=status
        )
    assert "'sum' is 7" in machine.results()["checks"][2]["reason"]

    derived = machine.json(
        "publish",
        REPOSITORY / "examples/atom-vllm.yaml",
        f"--set=base={main['image']}",
        f"--set=source={upstreams.host}/ATOM.git",
        f"--set=to={target.name}",
        "--set=vllm_version=1.2",
    )
    assert derived["tags"] == [f"vllm-v1.2-nightly_{time.strftime('%Y%m%d', time.gmtime())}", "vllm-latest"]
    assert target.config("vllm-latest")["config"]["Labels"]["org.opencontainers.image.base.digest"] == main["digest"]
