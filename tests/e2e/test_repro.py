"""`repro`, from each kind of subject."""

import json
import shlex

import pytest

from helpers.archives import directory, file, shell_layer, symlink, tar, wheel, zip_of
from helpers.git import commit
from helpers.github import Bucket, GitHub
from helpers.machine import RENDER, Terminal
from helpers.pytorch import ENVIRONMENT, Pytorch, build_job, workflow

as_root = pytest.mark.parametrize("machine", ["root"], indirect=True)
SHARD = f"{ENVIRONMENT}-twin / test (distributed, 2, 6, linux.rocm.gpu.4, mem_leak_check)"
TEST_JOB = f"""
  rocm-test:
    name: {ENVIRONMENT}-twin
    uses: ./.github/workflows/_rocm-test.yml
    needs: [rocm-build, target-determination]
    with: {{tests-to-include: test_a test_b, tests-to-exclude: inductor/a inductor/b}}
"""


@pytest.fixture
def ci(machine, upstream):
    github, s3 = GitHub(machine.directory / "github"), Bucket()
    machine.env["GITHUB_API_URL"] = github.url
    pytorch = Pytorch(github, s3, upstream.repository())
    layers = [
        shell_layer(),
        tar(
            file("opt/conda/bin/python3.11"),
            symlink("opt/conda/bin/python", "python3.11"),
            directory("var/lib/jenkins", owner=1000),
        ),
    ]
    pytorch.put_image = lambda tag: pytorch.images.put_image(
        layers, tag, config={"User": "jenkins", "Env": ["PATH=/opt/conda/bin:/bin"]}
    )
    pytorch.commit(
        {
            ".github/workflows/trunk.yml": workflow(build_job("other", "other", "rocm-other"), build_job(), TEST_JOB),
            ".ci/docker/x": "",
            ".ci/pytorch/test.sh": "#!/bin/sh\necho shard $SHARD_NUMBER/$NUM_TEST_SHARDS of $TEST_CONFIG",
            "test/a": "",
        }
    )

    def run(text):
        path = wheel(machine.directory / "dist", "torch", "2", {"torch/__init__.py": text})
        number = pytorch.run(
            "failure",
            zip_of({f"dist/{path.name}": path.read_bytes()}),
            branch="ciflow/trunk/1234",
            jobs={
                f"{ENVIRONMENT} / build": "success",
                SHARD: "failure",
                "linux-cuda / test (default, 1, 5, x)": "failure",
            },
        )
        return [
            f"{pytorch.web}/pytorch/pytorch/actions/runs/{number}/job/{job['id']}" for job in github.runs[-1]["jobs"]
        ]

    pytorch.web = f"http://{github.web.host}"
    pytorch.red_run = run
    pytorch.hosts = [
        f"--set=git_host={pytorch.web}",
        f"--set=images={pytorch.images.name}",
        f"--set=artifacts={s3.url}",
    ]
    yield pytorch
    github.close()
    s3.close()


def test_a_jobs_url_ends_in_a_shell_in_what_it_ran(machine, ci):
    _, url, _ = ci.red_run("the red run's wheel")
    ci.red_run("a later run's wheel")
    terminal = Terminal(machine, "repro", url + "?pr=1234#step:9:1", *ci.hosts)
    terminal.expect("CI ran: ")
    command = terminal.expect("\r\n")
    terminal.expect("pytorch/test ")
    assert terminal.ask(command) == "shard 2/6 of distributed"
    assert terminal.ask(
        "echo $BUILD_ENVIRONMENT,$SHA1,$PR_NUMBER,$TESTS_TO_INCLUDE,$PYTORCH_TEST_CUDA_MEM_LEAK_CHECK,$(ulimit -s)"
    ) == (f"{ENVIRONMENT},{ci.head},1234,test_a test_b,1,10240")
    assert terminal.ask("echo $TESTS_TO_EXCLUDE") == "inductor/a inductor/b"
    assert terminal.ask("cat /opt/conda/lib/*/site-packages/torch/__init__.py") == "the red run's wheel"
    terminal.ask("echo edited > a")
    assert machine.out("repro", url, "--", "cat", "a") == "edited"  # from a second window
    terminal.type("exit 4\n")
    assert terminal.finish() == 4

    ci.github.requests.clear()
    again = machine.run("repro", url, "-e", "MORE=x", "--", "sh", "-c", "echo $(cat a) $SHARD_NUMBER $MORE")
    assert again.stdout == "edited 2 x\n" and command in again.stderr and not ci.github.requests
    assert (
        machine.out("repro", url, *ci.hosts, "--fresh", "--", "cat", "a") == "" and len(machine.json("ps", "-a")) == 1
    )


@as_root
def test_a_job_that_cannot_be_reproduced_says_why(machine, ci):
    def fails(url, saying):
        machine.fails("repro", url, *ci.hosts, status=125, saying=saying)

    build, _, cuda = ci.red_run("")
    fails(build, "not a shard")
    fails(cuda, "only ROCm jobs")
    fails(build.split("/job/")[0], "not the address of a job")
    fails(build + "000", "answered 404")
    ci.commit({".ci/docker/x": "changed by a pull request"}, stem=None)
    fails(ci.red_run("")[1], ["is not public", ci.tag.removeprefix("None")])
    assert not machine.leftovers()


def test_a_recipe_gets_its_settings_the_gpus_and_a_container_for_each_commit(machine, base):
    machine.add_gpus()
    machine.groups = [RENDER]
    machine.update()
    server = GitHub(machine.directory / "github")
    commits = [commit(server.root / "repo", {"f": text}) for text in ("one", "two")]
    recipe = machine.recipe(
        base.name,
        {"git": {"url": f"http://{server.web.host}/repo", "ref": "${{ params.commit }}", "to": "/src"}},
        params={"commit": ""},
        container={"options": "-w /src", "env": {"A": "recipe"}},
    )

    def repro(commit, script):
        return machine.out("repro", recipe, "--set", f"commit={commit}", "--", "sh", "-ec", script)

    assert repro(commits[0], "cat f; echo $A; head -c1 /dev/kfd | wc -c; echo edited > f") == "onerecipe\n1"
    assert repro(commits[1], "cat f") == "two" and repro(commits[0][:8], "cat f") == "edited"
    server.close()


@as_root
def test_a_published_image_is_started_as_it_is_or_by_a_recipe(machine, ci, target, base):
    ci.red_run("")
    machine.run(
        "build",
        "pytorch-nightly",
        *ci.hosts,
        "--set",
        "job=rocm-build",
        "--set",
        "commit=main",
        "--push",
        "-t",
        target.name,
    )
    machine.use_empty_store()
    result = machine.run("repro", target.name, input="ulimit -s; id -u")
    assert result.stdout == "10240\n1000\n" and "without a GPU" in result.stderr
    recipe = machine.recipe("scratch", container={"env": {"A": "recipe"}})
    assert machine.out("repro", base.name, "--recipe", recipe, "--rm", "--", "sh", "-c", "echo $A") == "recipe"
    assert len(machine.json("ps", "-a")) == 1


@as_root
def test_a_name_that_is_in_use_for_something_else_is_refused(machine, base, make_base):
    other = make_base()
    machine.run("run", "--name", "db", other.name, "true")
    machine.fails("repro", "--name", "db", "--fresh", base.name, status=125, saying="'db' is in use")
    machine.run("repro", "--name", "mine", other.name, "--", "true")
    machine.fails("repro", "--name", "mine", base.name, status=125, saying="'mine' is in use")
    assert machine.out("repro", "--name", "mine", "--fresh", base.name, "--", "cat", "/etc/base") == "from the base"


@as_root
def test_a_failed_result_leads_to_its_very_image_on_any_machine(machine, base, s3, target):
    recipe = machine.recipe(
        base.name,
        {"unpack": {"from": s3.put("a.tar", tar(file("f", "failing"))), "to": "/u"}},
        container={"options": "--shm-size 1g", "env": {"A": "set"}},
        checks=[{"name": "c", "run": "false"}],
        publish={"to": target.name, "tags": ["t"]},
    )
    machine.run("publish", recipe, status=3)
    command = [
        "repro",
        "graft-results/result.json",
        "--rm",
        "--",
        "sh",
        "-c",
        "echo $A $(cat /u/f) $(df /dev/shm | grep -c 1048576)",
    ]
    s3.requests.clear()
    assert machine.out(*command) == "set failing 1" and not s3.requests
    machine.use_empty_store()
    result = machine.run(*command)
    assert result.stdout == "set failing 1\n" and machine.results()["digest"] in result.stderr

    machine.use_empty_store()
    s3.put("a.tar", tar(file("f", "replaced")))
    machine.fails(*command, status=125, saying="has changed")
    machine.write("other.json", json.dumps({"format": 1}))
    machine.fails("repro", "other.json", status=125, saying="not a result")


SHOW = ["--", "sh", "-c", "echo $A $B $C $(cat /m/f)"]
TYPED = ["-e", "A=user", "--env-file", "user.env", "-v", "./user:/m"]


def recipe_whose_cell_overrides_its_flags(graft, base):
    for source in ("recipe", "cell", "user"):
        graft.write(f"{source}/f", source)
    graft.write("user.env", "B=user\n")
    cell = {
        "name": "c",
        "run": 'test "$A $B $C $(cat /m/f)" = "cell cell recipe cell"',
        "env": {"A": "cell", "B": "cell"},
        "mounts": [{"from": "cell", "to": "/m"}],
    }
    options = f"--network none -e A=recipe -e C=recipe -v {graft.directory}/recipe:/m"
    return graft.recipe(base.name, container={"options": options}, checks=[cell])


@as_root
def test_a_cell_overrides_the_recipes_flags_as_in_a_check_but_not_the_users(machine, base):
    recipe = recipe_whose_cell_overrides_its_flags(machine, base)
    machine.run("check", base.name, "--recipe", recipe)
    repro = ["repro", recipe, "--cell", "c", "--rm"]
    assert machine.out(*repro, *SHOW) == "cell cell recipe cell"
    assert machine.out(*repro, *TYPED, *SHOW) == "user user recipe user"


def test_the_line_for_docker_has_the_same_order_of_overrides(graft, base, docker):
    repro = ["repro", recipe_whose_cell_overrides_its_flags(graft, base), "--cell", "c", "--rm", "--docker"]
    for flags, expected in ([], "cell cell recipe cell"), (TYPED, "user user recipe user"):
        line = graft.out(*repro, *flags, *SHOW)
        assert docker(*shlex.split(line)[1:]) == expected
