"""Finding GPUs, with device nodes that read as zeros standing in for them."""

import json

import pytest

from helpers.machine import RENDER

as_root = pytest.mark.parametrize("machine", ["root"], indirect=True)


def devices(machine, base, *flags):
    return machine.out(
        "run", "--rm", *flags, base.name, "sh", "-c", "cd /dev; echo $(ls -d kfd dri/* 2>/dev/null) $(id -G)"
    )


@as_root
def test_amd_gpus_are_taken_in_the_drivers_order(machine, base):
    machine.add_gpus(4)
    for node, text in {
        0: "simd_count 0\n",
        10: "simd_count 4\ndrm_render_minor 128\ngfx_target_version 90010\n",
        2: "simd_count 4\ndrm_render_minor 130\ngfx_target_version 90402\n",
    }.items():
        machine.write(f"class/kfd/kfd/topology/nodes/{node}/properties", text)
    (machine.directory / "class/kfd/kfd/topology/nodes/3").mkdir()  # as unreadable as another container's
    machine.setup.append(f"mount --bind {machine.directory}/class /sys/class")
    machine.update()
    assert devices(machine, base) == "0"
    assert devices(machine, base, "--gpus", "all") == f"dri/renderD128 dri/renderD130 kfd 0 {RENDER}"
    assert devices(machine, base, "--gpus", "1") == f"dri/renderD130 kfd 0 {RENDER}"
    assert devices(machine, base, "--gpus", '"device=1"') == f"dri/renderD128 kfd 0 {RENDER}"
    assert devices(machine, base, "--device", "/dev/dri").count("renderD") == 4
    for many in ("0,2", "3"):
        machine.fails("run", "--gpus", many, base.name, "true", status=125, saying="there is no GPU 2")
    assert "gfx942 at /dev/dri/renderD130, gfx90a at /dev/dri/renderD128" in machine.out("doctor")


@as_root
def test_a_runner_says_which_gpus_are_this_jobs(machine, base):
    machine.add_gpus(3)
    machine.write(
        "etc/podinfo/gha-render-devices", "--group-add 110 --device /dev/dri/renderD129\n--device=/dev/dri/renderD130"
    )
    assert devices(machine, base, "--gpus=all") == f"dri/renderD129 dri/renderD130 kfd 0 {RENDER} 110"


def test_a_device_can_have_another_name(machine, base):
    machine.add_gpus(mode=0o666)
    assert (
        machine.out(
            "run", "--rm", "--device", "/dev/kfd:/dev/other:rw", base.name, "sh", "-c", "head -c3 /dev/other | wc -c"
        )
        == "3"
    )


@pytest.mark.parametrize("suffix", ["json", "yaml"])
def test_cdi_devices_bring_their_nodes_files_variables_and_hooks(machine, base, suffix):
    machine.device("card0")
    machine.device("card1")
    hook = {
        "hookName": "createContainer",
        "path": "/bin/sh",
        "args": ["sh", "-c", f"echo ran > {machine.directory}/hook"],
    }
    machine.write(
        f"etc/cdi/vendor.{suffix}",
        json.dumps(
            {
                "cdiVersion": "0.6.0",
                "kind": "vendor.example/gpu",
                "containerEdits": {
                    "env": ["DRIVER=1"],
                    "hooks": [hook],
                    "mounts": [
                        {
                            "hostPath": str(machine.write("libdriver", "library")),
                            "containerPath": "/lib/libdriver",
                            "options": ["ro", "bind"],
                        }
                    ],
                },
                "devices": [
                    {
                        "name": name,
                        "containerEdits": {
                            "deviceNodes": [{"path": f"/dev/gpu{i}", "hostPath": f"/dev/card{i}"} for i in cards]
                        },
                    }
                    for name, cards in [("0", [0]), ("1", [1]), ("all", [0, 1])]
                ],
            },
            indent=1,
        ),
    )
    script = "echo $(ls /dev | grep gpu) $DRIVER $(cat /lib/libdriver)"
    for flags, seen in [
        (["--gpus", "all"], "gpu0 gpu1"),
        (["--gpus", "device=1"], "gpu1"),
        (["--device", "vendor.example/gpu=0"], "gpu0"),
    ]:
        assert machine.out("run", "--rm", *flags, base.name, "sh", "-c", script) == f"{seen} 1 library"
    assert (machine.directory / "hook").read_text() == "ran\n"
    machine.fails(
        "run", "--device", "vendor.example/gpu=9", base.name, status=125, saying=["gpu=9", "vendor.example/gpu=all"]
    )


def test_case_16_access_rests_on_the_devices_own_group(machine, make_base):
    image = make_base(config={"User": "jenkins"}).name  # it has no such group
    recipe = machine.recipe(
        image, checks=[{"name": "gpu", "gpu": True, "run": "head -c1 /dev/kfd /dev/dri/renderD128 >/dev/null"}]
    )

    def verdict(status):
        machine.run("check", image, "--recipe", recipe, status=status)
        (check,) = machine.results()["checks"]
        return check["status"], check["reason"]

    status, reason = verdict(3)
    assert status == "error" and "no GPU was found" in reason
    machine.add_gpus()
    if machine.ids == "root":
        machine.run("run", "--device", "/dev/kfd", image, "head", "-c1", "/dev/kfd", status=1)
    else:
        status, reason = verdict(3)
        assert status == "error" and "no GPU access" in reason and "usermod" in reason
        machine.groups = [RENDER]
        machine.update()
    assert verdict(0) == ("passed", "")
    machine.run("run", "-d", "--name", "c", "--gpus", "all", image, "sleep", "100")
    machine.run("exec", "c", "head", "-c1", "/dev/kfd")
