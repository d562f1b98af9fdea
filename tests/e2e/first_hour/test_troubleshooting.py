"""Each message that docs/troubleshooting.md explains is one that graft gives, and the cheap fixes work."""

import functools
import random
import re
import subprocess

import pytest

from helpers.archives import file, tar, wheel
from helpers.graft import REPOSITORY
from helpers.registry import Registry
from helpers.server import Reply
from helpers.site import INTERPRETER, PATH
from helpers.trap import small_disk
from reliability.test_tls import make_certificate

EXPLAINED = re.findall(r"^### `(.*)`$", (REPOSITORY / "docs/troubleshooting.md").read_text(), re.M)
# These take a kernel, a file system or a workflow run of a special kind.
ONLY_IN_SOURCES = ["containers need a user namespace", "cannot mount overlayfs", "its artifact ... has expired"]
PROVOKED = []

as_root = pytest.mark.parametrize("machine", ["root"], indirect=True)


def has_message(text, message):
    return re.search(".+".join(map(re.escape, message.split("..."))), text) is not None


def provokes(message):
    """For a test that returns a failed run, whose error must have the message."""

    def decorate(test):
        @functools.wraps(test)
        def run(**fixtures):
            error = test(**fixtures).stderr.partition("error: ")[2]
            assert has_message(error, message), error

        PROVOKED.append(message)
        return run

    return decorate


@pytest.fixture(scope="module")
def python_base(make_base):
    return make_base(tar(*INTERPRETER, file("src/kern.py")), config=PATH)


def kern(graft, **options):
    return wheel(graft.directory, "kern", "1.0", {"kern.py": ""}, **options).name


def test_the_page_has_the_messages_that_are_tested_here():
    assert sorted(EXPLAINED) == sorted(PROVOKED + ONLY_IN_SOURCES)


@pytest.mark.parametrize("message", ONLY_IN_SOURCES)
def test_a_message_is_in_the_sources(message):
    assert any(has_message(path.read_text(), message) for path in (REPOSITORY / "src").rglob("*.cpp"))


@provokes("containers need runc")
def test_no_runc(graft, base):
    return graft.run("run", "--network", "host", base.name, "true", env={"PATH": "/nowhere"}, status=125)


@as_root
@provokes("a container's own network needs")
def test_no_tun_device(machine, base):
    (machine.directory / "dev/net/tun").unlink()
    machine.run("run", "--rm", "--network", "host", base.name, "true")
    return machine.run("run", "--rm", "--network", "bridge", base.name, "true", status=125)


@provokes("No space left on device")
def test_a_full_disk(graft):
    graft.write("noise", random.Random(1).randbytes(3_000_000))
    graft.store.mkdir()
    with small_disk(graft.store):
        subprocess.run(["mount", "-o", "remount,size=1m", graft.store], check=True)
        return graft.run("build", graft.recipe("scratch", {"copy": {"from": "noise", "to": "/noise"}}), status=1)


@provokes("the image ... was not found")
def test_a_base_that_is_only_in_the_store(graft, base, target):
    graft.run("build", graft.recipe(base.name), "-t", target.name)
    graft.run("build", graft.recipe(f"local:{target.name}"))
    return graft.run("build", graft.recipe(target.name), status=2)


@provokes("refused access")
def test_no_login(graft, tmp_path_factory):
    with Registry(tmp_path_factory.mktemp("private"), login=("user", "password")) as registry:
        return graft.run("inspect", registry.repository().name, status=2)


@provokes("answered 429")
def test_a_used_up_quota(graft, base, upstream, serve):
    proxy = serve(upstream)
    proxy.rules.append(lambda request: "/manifests/" in request.path and Reply(429, {"RateLimit-Remaining": "0;w=60"}))
    return graft.run("inspect", proxy.name(base), status=1)


@provokes("SSL certificate problem")
def test_an_unknown_authority(graft, tmp_path_factory):
    directory = tmp_path_factory.mktemp("tls")
    with Registry(directory, certificate=make_certificate(directory, "server")) as registry:
        return graft.run("inspect", registry.repository().name, status=1)


@provokes("unknown key")
def test_a_misspelt_key(graft):
    return graft.run("build", graft.recipe("scratch", {"weel": "a"}), status=2)


@provokes("end of map flow not found")
def test_an_expression_without_quotes(graft):
    text = "graft: 1\nbase: scratch\nparams: {name: a}\nconfig: {workdir: %s}\n"
    graft.run("build", graft.write("quoted.yaml", text % '"/${{ params.name }}"'))
    return graft.run("build", graft.write("bare.yaml", text % "/${{ params.name }}"), status=2)


@provokes("matches nothing")
def test_a_wheel_that_was_not_built(graft, python_base):
    return graft.run("build", graft.recipe(python_base.name, {"wheel": "dist/*.whl"}), status=2)


@provokes("could read what is private here")
def test_a_private_file(graft):
    graft.write("conf/.netrc", "").chmod(0o600)
    (graft.directory / "conf").chmod(0o755)
    copy = {"from": "conf", "to": "/conf"}
    graft.run("build", graft.recipe("scratch", {"copy": copy | {"private": True}}))
    return graft.run("build", graft.recipe("scratch", {"copy": copy}), status=2)


@provokes("the command exited with status")
def test_a_failing_command(graft, base):
    return graft.fails("build", graft.recipe(base.name, {"run": "exit 7"}), status=1, saying="graft repro")


@provokes("the lock does not fit this recipe")
def test_a_lock_of_an_older_recipe(graft, base):
    graft.run("resolve", graft.recipe(base.name), "-o", "lock.json")
    return graft.run("build", graft.recipe(base.name, {"remove": "/etc/base"}), "--lock", "lock.json", status=2)


@provokes("the image has no python or python3 on its PATH")
def test_a_python_that_is_not_on_the_path(graft, make_base):
    base = make_base(tar(*INTERPRETER))
    graft.run("build", graft.recipe(base.name, {"wheel": {"from": kern(graft), "python": "/opt/env/bin/python"}}))
    return graft.run("build", graft.recipe(base.name, {"wheel": kern(graft)}), status=2)


@provokes("its tags ... do not fit")
def test_a_wheel_for_another_python(graft, python_base):
    return graft.run("build", graft.recipe(python_base.name, {"wheel": kern(graft, tag="py2-none-any")}), status=2)


@provokes("the wheel of ... is hidden")
def test_a_checkout_on_pythonpath(graft, python_base):
    step, config = {"wheel": kern(graft)}, {"env": {"PYTHONPATH": "/src"}}
    graft.run("build", graft.recipe(python_base.name, step, {"remove": "/src/kern.py"}, config=config))
    return graft.run("build", graft.recipe(python_base.name, step, config=config), status=2)


@provokes("no index has a wheel of")
def test_a_project_that_the_index_lacks(graft, pip_base, index):
    step = {"pip": {"packages": ["absent"], "index": index.url}}
    return graft.run("build", graft.recipe(pip_base.name, step), status=2)


@provokes("would replace the image's")
def test_a_dependency_that_needs_an_upgrade(graft, pip_base, index):
    index.add("top", "1.0", "numbers-lib>=2")
    index.add("numbers_lib", "2.0")
    return graft.run("build", graft.recipe(pip_base.name, {"pip": {"packages": ["top"], "index": index.url}}), status=2)


@provokes("the build leaves requirements unmet")
def test_a_wheel_without_its_dependencies(graft, python_base):
    step = {"wheel": kern(graft, metadata="Requires-Dist: rich\n")}
    graft.run("publish", graft.recipe(python_base.name, step | {"deps": False}))
    return graft.run("publish", graft.recipe(python_base.name, step), status=1)


@provokes("the check ... did not pass")
def test_a_failing_check(graft, base):
    failed = graft.run("publish", graft.recipe(base.name, checks=[{"name": "unit", "run": "false"}]), status=3)
    assert graft.out("repro", "graft-results/result.json", "--", "cat", "/etc/base") == "from the base"
    return failed


@as_root
@provokes("no GPU was found")
def test_a_gpu_check_without_a_gpu(machine, base, target):
    checks = [{"name": "unit", "gpu": True, "run": "true"}]
    recipe = machine.recipe(base.name, checks=checks, publish={"to": target.name, "floating": ["latest"]})
    machine.run("publish", recipe, "--stage")
    return machine.run("publish", recipe, status=3)


@provokes("the check ... has no result")
def test_a_promotion_that_lacks_a_cell(graft, base, target):
    checks = [{"name": name, "run": "true"} for name in ("one", "two")]
    graft.run("publish", graft.recipe(base.name, checks=checks, publish={"to": target.name, "tags": ["v1"]}), "--stage")
    graft.run("check", "graft-results/stage.json", "--only", "one", "--results", "results")
    return graft.run("promote", "graft-results/stage.json", "results", status=3)


@provokes("the fixed tag ... already names")
def test_a_fixed_tag_that_is_taken(graft, base, target):
    publish = {"to": target.name, "tags": ["v1"]}
    graft.run("publish", graft.recipe(base.name, publish=publish))
    changed = graft.recipe(base.name, {"remove": "/etc/base"}, publish=publish)
    failed = graft.run("publish", changed, status=1)
    graft.run("publish", changed, "--force")
    return failed
