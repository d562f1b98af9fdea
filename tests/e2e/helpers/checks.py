"""Runs checks, on machines with or without GPUs."""

import json


def check(graft, image, *checks, flags=(), status=0, **keys):
    """Returns the result's rows. A check is named "c" unless it says otherwise."""
    checks = [{"name": "c", **each} for each in checks]
    graft.run("check", image, "--recipe", graft.recipe("scratch", checks=checks, **keys), *flags, status=status)
    return graft.results()["checks"]


def statuses(rows):
    return {row["cell"] or row["name"]: row["status"] for row in rows}


def writes(path, document):
    """A command that writes text, or else JSON, to a file."""
    return ["sh", "-c", 'echo "$1" > "$0"', path, document if isinstance(document, str) else json.dumps(document)]


def junit(**cases):
    """Each is "pass", "failure", "error" or "skipped"."""
    return (
        "<testsuites><testsuite>"
        + "".join(
            f'<testcase classname="t.A" name="{name}">'
            + ("" if outcome == "pass" else f'<{outcome} message="m"/>')
            + "</testcase>"
            for name, outcome in cases.items()
        )
        + "</testsuite></testsuites>"
    )


def give_gpu(machine, version):
    """`version` is the kernel's `gfx_target_version`, such as 90402 for gfx942."""
    if not (machine.directory / "dev/kfd").exists():
        machine.add_gpus(mode=0o666)
    machine.write("class/kfd/kfd/topology/nodes/0/properties", "simd_count 0\ngfx_target_version 0\n")
    machine.write(
        "class/kfd/kfd/topology/nodes/1/properties",
        f"simd_count 1216\ngfx_target_version {version}\ndrm_render_minor 128\n",
    )
    machine.setup = [f"mount --bind {machine.directory}/class /sys/class"]
    machine.update()
