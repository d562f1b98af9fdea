"""examples/slurm, on a real Slurm with one node."""

import json

import pytest

from helpers import downloads
from helpers.graft import BINARY, REPOSITORY
from helpers.host import free_port
from helpers.manual import block
from helpers.systems import PATH

# The host's name is where the daemons listen. They end with the first process of their namespace.
CLUSTER = """
ln -sf slurmstepd-wlm "$0/usr/sbin/slurmstepd"
mkdir spool
mount -t overlay -o "lowerdir=$0/usr:/usr" none /usr
hostname localhost
slurmctld-wlm -D &
sleep 0.5
slurmd-wlm -D &
until [[ $(sinfo -h -o %t) == idle ]]; do (($(jobs -r | wc -l) == 2)); sleep 0.2; done
eval "$1"
while [[ $(squeue -h) ]]; do sleep 0.2; done
squeue --noheader --states=all --array --name=graft-check --format="%K %f"
"""
SETTINGS = """
ClusterName=test SlurmctldHost=localhost(127.0.0.1) SlurmUser=root AuthType=auth/none CredType=cred/none
MpiDefault=none CommunicationParameters=NoCtldInAddrAny,NoInAddrAny ProctrackType=proctrack/linuxproc
TaskPlugin=task/none SlurmdParameters=config_overrides SelectType=select/cons_tres SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1 MailProg=/bin/true
""".split()


@pytest.fixture
def submit(graft):
    """Waits for the night's end, and gives its directory and each task's index and features."""
    slurm = downloads.SLURM.directory()
    here = graft.directory
    graft.write(
        "slurm.conf",
        "\n".join(
            [
                *SETTINGS,
                f"SlurmctldPort={free_port()}",
                f"SlurmdPort={free_port()}",
                f"StateSaveLocation={here}/state",
                f"SlurmdSpoolDir={here}/spool",
                f"SlurmctldPidFile={here}/1.pid",
                f"SlurmdPidFile={here}/2.pid",
                "NodeName=localhost NodeAddr=127.0.0.1 CPUs=3 Features=gfx942,gfx950",
                "PartitionName=all Nodes=ALL Default=YES\n",
            ]
        ),
    )
    (here / "examples").symlink_to(REPOSITORY / "examples")
    graft.program = [
        "unshare",
        "--mount",
        "--uts",
        "--pid",
        "--mount-proc",
        "--kill-child",
        "bash",
        "-ec",
        CLUSTER,
        slurm,
    ]

    def run(recipe):
        (here / recipe).rename(here / "nightly.yaml")
        _, *tasks = graft.out(
            block("docs/promotion.md", "examples/slurm"),
            env={"SLURM_CONF": str(here / "slurm.conf"), "CHECK_OPTIONS": "", "PATH": f"{BINARY.parent}:{PATH}"},
        ).splitlines()
        (night,) = here.glob("night-*")
        return night, sorted(tasks)

    return run


@pytest.mark.parametrize("last, tags", [("true", ["nightly"]), ("false", [])])
def test_an_array_checks_each_cell_and_the_tags_wait_for_all(graft, base, target, submit, last, tags):
    cells = [{"id": "a b", "program": "true"}, {"id": "[c]*", "program": "true"}, {"id": "d", "program": last}]
    night, _ = submit(
        graft.recipe(
            base.name,
            {"remove": "/etc/base"},
            checks=[{"name": "c", "matrix": cells, "run": ["${{ matrix.program }}"]}],
            publish={"to": target.name, "floating": "nightly"},
        )
    )
    assert sorted(path.parent.name for path in night.glob("results/*/result.json")) == ["0", "1", "2"]
    assert list(target.tags()) == tags and ("no tag was moved" in (night / "promote.log").read_text()) == (not tags)


def test_each_architecture_gets_its_own_nodes(graft, base, target, submit):
    night, tasks = submit(
        graft.recipe(
            base.name,
            checks=[{"name": "c", "gpu": True, "matrix": [{"id": "a"}, {"id": "b"}], "run": "true"}],
            publish={"to": target.name, "floating": "nightly", "require-gpus": ["gfx942", "gfx950"]},
        )
    )
    jobs = json.loads((night / "matrix.json").read_text())["include"]
    assert len(tasks) == 4 and tasks == [f"{index} {job['require_gpu']}" for index, job in enumerate(jobs)]
