"""An image whose requirements the build broke gets no tag."""

import pytest

from helpers.archives import file, tar, wheel
from helpers.site import INTERPRETER, PATH, SITE, installed

REMOVAL = f"/{SITE}/low-1.0.dist-info"
BREAKING_STEPS = {
    "uninstall": {"uninstall": "low"},
    "remove": {"remove": REMOVAL},
    "run": {"run": f"rm -r {REMOVAL}"},
    "wheel": {"wheel": "low-2.0-py3-none-any.whl"},
    "copy": {"copy": {"from": "METADATA", "to": f"{REMOVAL}/METADATA"}},
}


@pytest.fixture(scope="module")
def site(make_base):
    high = installed("high", "1.0", ["high.py"], "Requires-Dist: low<2\nRequires-Dist: never-there\n")
    other = [
        file("opt/other/bin/python3.12", mode=0o755),
        file(
            "opt/other/lib/python3.12/site-packages/a-1.dist-info/METADATA", "Name: a\nVersion: 1\nRequires-Dist: b\n"
        ),
        file("opt/other/lib/python3.12/site-packages/b-1.dist-info/METADATA", "Name: b\nVersion: 1\n"),
    ]
    return make_base(tar(*INTERPRETER, *high, *installed("low", "1.0", ["low.py"]), *other), config=PATH)


@pytest.fixture
def publishing(graft, site, target):
    wheel(graft.directory, "low", "2.0", {"low.py": ""})
    graft.write("METADATA", "Name: low\nVersion: 2.0\n")
    return lambda *steps, base=site.name: graft.recipe(
        base, *steps, publish={"to": target.name, "floating": ["nightly"]}
    )


@pytest.mark.parametrize("kind", BREAKING_STEPS)
def test_a_step_of_any_kind_is_stopped_unless_it_says_so(graft, publishing, target, kind):
    innocent = {"symlink": {"path": f"/{SITE}/link", "target": "x"}, "deps": False}
    recipe = publishing(innocent, BREAKING_STEPS[kind], innocent)
    for flags in ([], ["--stage"]):
        said = graft.fails(
            "publish",
            recipe,
            *flags,
            status=1,
            saying=["high 1.0 requires low<2", f"(step 2, {kind})", "'deps: false'"],
        )
        assert "never-there" not in said.stderr
    assert not target.tags()
    assert "warning: high 1.0 requires low<2" in graft.run("build", recipe).stderr
    assert "warning" not in graft.run("publish", publishing({**BREAKING_STEPS[kind], "deps": False})).stderr
    assert "nightly" in target.tags()


def test_a_later_step_may_mend_it_and_deps_excuses_only_its_own_step(graft, publishing):
    wheel(graft.directory, "low", "1.5", {"low.py": ""})
    graft.run("publish", publishing({"uninstall": "low"}, {"wheel": "low-1.5-py3-none-any.whl"}))
    wheel(graft.directory, "kern", "1", {"kern.py": ""}, metadata="Requires-Dist: rich\n")
    recipe = publishing({"uninstall": {"projects": "low", "deps": False}}, {"wheel": "kern-1-py3-none-any.whl"})
    assert (
        "low"
        not in graft.fails(
            "publish", recipe, status=1, saying="kern 1 requires rich, which is not installed"
        ).stderr.split("error:")[1]
    )


def test_the_extras_that_a_wheel_asks_for_count(graft, publishing):
    wheel(graft.directory / "dist", "kern", "1", {"kern.py": ""}, metadata="Requires-Dist: server[fast.path]\n")
    wheel(
        graft.directory / "dist",
        "server",
        "1",
        {"server.py": ""},
        metadata="Requires-Dist: loop; extra == 'Fast_Path'\n",
    )
    graft.fails("publish", publishing({"wheel": "dist/*.whl"}), status=1, saying="server[fast-path] 1 requires loop")


def test_a_python_that_is_not_on_the_path_counts(graft, publishing):
    recipe = publishing({"run": "rm -r /opt/other/lib/python3.12/site-packages/b-1.dist-info"})
    graft.fails("publish", recipe, status=1, saying="a 1 requires b, which is not installed")


def test_an_image_that_was_pushed_without_the_gate_does_not_pass_for_tonights(graft, site, target):
    recipe = graft.recipe(
        site.name, {"uninstall": "low"}, publish={"to": target.name, "tags": ["dated"], "floating": ["nightly"]}
    )
    graft.run("build", recipe, "--push", "-t", f"{target.name}:nightly")
    graft.fails("publish", recipe, status=1, saying="high 1.0 requires low<2")
    assert "dated" not in target.tags()
    graft.run("verify", f"{target.name}:nightly")


def test_a_recipes_dockerfile_counts_and_a_plain_build_does_not(graft, publishing, site):
    graft.write("Dockerfile", f"FROM {site.name}\nRUN rm -r {REMOVAL}\n")
    graft.fails("publish", publishing(base={"dockerfile": "Dockerfile"}), status=1, saying="(the Dockerfile's RUN)")
    graft.run("publish", publishing(base={"dockerfile": "Dockerfile", "deps": False}))
    assert "warning" not in graft.run("build", ".").stderr


def test_a_lock_from_before_deps_still_fits_and_adds_nothing(graft, site):
    wheel(graft.directory, "kern", "1", {"kern.py": ""}, metadata="Requires-Dist: rich\n")
    graft.run("resolve", graft.recipe(site.name, {"wheel": "kern-1-py3-none-any.whl"}), "-o", "lock.json")
    recipe = graft.recipe(site.name, {"wheel": "kern-1-py3-none-any.whl", "deps": True})
    assert "warning: kern 1 requires rich" in graft.run("build", recipe, "--lock", "lock.json").stderr


def test_an_old_fault_stays_old_through_an_upgrade_but_not_through_a_removal(graft, publishing, target):
    wheel(
        graft.directory, "high", "2.0", {"high.py": ""}, metadata="Requires-Dist: low<2\nRequires-Dist: never-there\n"
    )
    graft.run("build", publishing(BREAKING_STEPS["wheel"]), "--push", "-t", f"{target.name}:base")
    base = f"{target.name}:base"
    assert "warning" not in graft.run("publish", publishing({"wheel": "high-2.0-*.whl"}, base=base)).stderr
    graft.fails(
        "publish", publishing({"uninstall": "low"}, base=base), status=1, saying="low<2, which is not installed"
    )


def test_projects_count_that_pythonpath_or_a_pth_file_leads_to(graft, make_base):
    others = [file(f"opt/{name}/{name}-1.dist-info/METADATA", f"Name: {name}\nVersion: 1\n") for name in ("a", "b")]
    base = make_base(
        tar(*INTERPRETER, *others, file(f"{SITE}/b.pth", "/opt/b\n")),
        config={"Env": [*PATH["Env"], "PYTHONPATH=/opt/a"]},
    )
    wheel(graft.directory, "kern", "1", {"kern.py": ""}, metadata="Requires-Dist: a\nRequires-Dist: b\n")
    assert "warning" not in graft.run("publish", graft.recipe(base.name, {"wheel": "kern-*.whl"})).stderr


def test_a_checked_build_has_not_passed_with_a_broken_requirement(graft, site):
    recipe = graft.recipe(site.name, {"uninstall": "low"}, checks=[{"name": "t", "run": "true"}])
    shown = graft.json("build", recipe, "--check", status=3)
    for results in (shown, graft.results()):
        assert not results["passed"] and "high 1.0 requires low<2" in results["unproven"][0]
