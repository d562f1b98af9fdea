"""The image runs the code that the recipe brought, whatever the base had built or installed."""

import os
import shutil
import time

import pytest

from helpers import downloads
from helpers.archives import directory, file, layer_members, program_layer, tar, tar_of_directory, wheel
from helpers.checks import check
from helpers.git import commit
from helpers.graft import digest_of
from helpers.python import Python
from helpers.server import Reply
from helpers.site import INTERPRETER, PATH, SITE, installed

MAKEFILE = "out: in\n\tcat in > out\n"
SETUP = "import setuptools\nsetuptools.setup(name='k', version='1', packages=['k'])"


def dated(member, mtime):
    member[0].mtime = mtime
    return member


def times_in(repository, layer=-1):
    members = layer_members(repository.blob(repository.manifest()["layers"][layer]))
    return {member.name: member.mtime for member in members if member.isfile()}


@pytest.fixture(scope="module")
def with_make(make_base):
    return make_base(program_layer("/usr/bin/make"))


@pytest.fixture(scope="module")
def with_pip(python_root, upstream, tmp_path_factory):
    python = Python(python_root, "/usr/bin/python3", "").copy(tmp_path_factory.mktemp("pip") / "root")
    python.pip_install(downloads.SETUPTOOLS.directory())
    return python.push(upstream)


@pytest.mark.parametrize(
    "bring",
    [
        "COPY Makefile in /src/",
        "ADD sources.tar /src/",
        "COPY --from=sources / /src/",
        "RUN rm -f /src/in\nCOPY Makefile in /src/",
    ],
    ids=["copy", "add", "stage", "removed"],
)
def test_make_sees_a_dockerfiles_changed_source(graft, with_make, bring):
    graft.write("Makefile", MAKEFILE)
    graft.write(
        "Dockerfile",
        f"ARG B\nFROM scratch AS sources\nCOPY Makefile in /\nFROM $B\n{bring}\nRUN make -C /src && make -qC /src",
    )
    for base, version in [(with_make.name, "1"), ("local:v1", "2"), ("local:v2", "3")]:
        graft.write("in", version)
        graft.write("sources.tar", tar(file("Makefile", MAKEFILE), file("in", version)))
        built = graft.run("build", ".", "--build-arg", f"B={base}", "-t", f"v{version}")
        assert "future" not in built.stderr and graft.out("run", "--rm", f"v{version}", "cat", "/src/out") == version


def test_make_sees_a_checkout_beside_what_is_kept(graft, with_make):
    for base, version in [(with_make.name, "1"), ("local:app", "2")]:
        commit(graft.directory / "repo", {"Makefile": MAKEFILE, "in": version})
        git = {"git": {"url": "repo", "to": "/src", "keep": ["out"]}}
        graft.run("build", graft.recipe(base, git, {"run": "make -C /src"}))
    assert graft.out("run", "--rm", "app", "cat", "/src/out") == "2"


def test_setuptools_sees_a_changed_source(graft, with_pip):
    graft.write("src/setup.py", SETUP)
    install = "python3 -m pip install --break-system-packages --no-index --no-build-isolation --use-pep517 -I /src"
    for base, version in [(with_pip.name, 1), ("local:app", 2)]:
        graft.write("src/k/__init__.py", f"V = {version}")
        graft.run("build", graft.recipe(base, {"copy": {"from": "src", "to": "/src"}}, {"run": install.split()}))
    assert graft.out("run", "--rm", "app", "python3", "-c", "import k; print(k.V)") == "2"


def test_bytecode_that_is_kept_elsewhere_goes_stale(graft, with_pip):
    env = {"PYTHONPYCACHEPREFIX": "/cache", "PYTHONPATH": "/src"}
    copy = {"copy": {"from": "k.py", "to": "/src/"}}
    graft.write("k.py", "V = 1")
    graft.run("build", graft.recipe(with_pip.name, {"config": {"env": env}}, copy, {"run": ["python3", "-mk"]}))
    graft.write("k.py", "V = 2")
    graft.run("build", graft.recipe("local:app", copy))
    assert graft.out("run", "--rm", "app", "python3", "-c", "import k; print(k.V)") == "2"


def test_the_date_follows_from_the_base_and_not_from_a_file_in_the_future(graft, make_base, target):
    future = int(time.time()) + 10 * 365 * 86_400
    base = make_base(tar(dated(file("built"), 1_700_000_000), dated(file("cache/tool"), future), directory("src")))
    graft.write("a", "a")
    graft.write("b", "b")
    copies = [("a", "/src/a"), ("b", "/src/b"), ("b", "/src/a"), ("a", "/cache/a")]
    recipe = graft.recipe(base.name, *[{"copy": {"from": source, "to": to}} for source, to in copies])
    digest = digest_of(graft.run("build", recipe, "--push", "-t", target.name))
    assert [times_in(target, layer) for layer in range(-4, 0)] == [
        {"src/a": 1_700_000_001},
        {"src/b": 1_700_000_002},
        {"src/a": 1_700_000_003},
        {"cache/a": future + 1},
    ]
    graft.use_empty_store()
    os.utime(graft.directory / "a", (5, 5))
    assert digest_of(graft.run("build", recipe)) == digest


def upgrade(graft, make_base, *members, env=(), steps=(), files=None, **config):
    base = make_base(tar(*INTERPRETER, *members), config={"Env": [*PATH["Env"], *env], **config})
    new = wheel(graft.directory, "p", "2", files or {"p/__init__.py": "", "p/jit/core.py": ""})
    return graft.recipe(base.name, {"wheel": new.name}, *steps)


def test_an_upgrade_takes_away_what_the_old_version_compiled(graft, make_base, buildah, target):
    compiled = ["p/jit/module_norm.so", "p/jit/build/module_norm/norm.o", "p/kernels/a.hsaco"]
    others = ["p/tuned.csv", "p/plugin/listed.so", "p/plugin/its_own.so", "q/jit.so"]
    recipe = upgrade(
        graft,
        make_base,
        *installed("p", "1", ["p/__init__.py", "p/jit/core.py"]),
        *installed("q", "1", ["q/__init__.py", "p/plugin/listed.so"]),
        *[file(f"{SITE}/{path}", "built") for path in compiled + others if "listed" not in path],
    )
    graft.run("build", recipe, "--push", "-t", target.name)
    site = buildah.files(target.name) / SITE
    assert [path for path in compiled + others if (site / path).exists()] == others
    assert not (site / "p/jit/build").exists()


def test_an_uninstall_leaves_nothing_to_import_and_spares_what_another_project_lists(built, make_base):
    members = [*installed("p", "1", ["p/__init__.py", "shared.py"]), file(f"{SITE}/p/jit/m.so")]
    base = make_base(tar(*INTERPRETER, *members), tar(*installed("q", "1", ["shared.py"])), config=PATH)
    assert sorted(os.listdir(built(base, {"uninstall": "p"}) / SITE)) == ["q-1.dist-info", "shared.py"]


def test_a_file_that_moves_between_two_wheels_of_a_step_stays(graft, built, make_base):
    base = make_base(tar(*INTERPRETER, *installed("a", "1", ["a.py"]), *installed("b", "1", ["moved.py"])), config=PATH)
    wheels = [wheel(graft.directory, "a", "2", {"moved.py": "new"}), wheel(graft.directory, "b", "2", {"b.py": ""})]
    assert (built(base, {"wheel": [each.name for each in wheels]}) / SITE / "moved.py").read_text() == "new"


USER_SITE = "root/.local/lib/python3.11/site-packages"
HIDERS = {
    "pythonpath": ("src/p/__init__.py", [], {"env": ["PYTHONPATH=/other:/src"]}),
    "module": ("src/p.py", [], {"env": ["PYTHONPATH=/src"]}),
    "user-site": (f"{USER_SITE}/p/__init__.py", [], {}),
    "user-base": ("u/lib/python3.11/site-packages/p.py", [], {"env": ["PYTHONUSERBASE=/u"]}),
    "users-pth": ("src/p/__init__.py", [file(f"{USER_SITE}/dev.pth", "/src\n")], {}),
    "inserting-pth": ("src/p/__init__.py", [file(f"{SITE}/x.pth", "import sys; sys.path.insert(0, '/src')")], {}),
    "workdir": ("src/p/__init__.py", [], {"WorkingDir": "/src"}),
    "package-beside": (f"{SITE}/p/__init__.py", [], {"files": {"p.py": ""}}),
    "in-package": (f"{SITE}/p/m/__init__.py", [], {"files": {"p/__init__.py": "", "p/m.py": ""}}),
    "over-namespace": ("src/n/__init__.py", [file(f"{SITE}/x.pth", "/src")], {"files": {"n/p/__init__.py": ""}}),
}


@pytest.mark.parametrize("kind", HIDERS)
def test_a_wheel_that_python_would_not_import_stops_the_build(graft, make_base, kind):
    hider, members, settings = HIDERS[kind]
    graft.fails("build", upgrade(graft, make_base, file(hider), *members, **settings), saying=["hidden", f"/{hider}"])
    graft.run("build", upgrade(graft, make_base, file(hider), *members, **settings, steps=[{"remove": f"/{hider}"}]))


def test_a_checkout_that_the_build_puts_in_the_working_directory_hides_a_wheel(graft, make_base):
    graft.write("src/p/__init__.py", "")
    steps = [{"copy": {"from": "src", "to": "/src"}}, {"config": {"workdir": "/src"}}]
    graft.fails("build", upgrade(graft, make_base, steps=steps), saying=["hidden", "/src/p/__init__.py"])
    graft.run("build", upgrade(graft, make_base, steps=[*steps, {"config": {"env": {"PYTHONSAFEPATH": "1"}}}]))


@pytest.mark.parametrize(
    "members, settings",
    [
        ([file("app/utils.py")], {"WorkingDir": "/app", "files": {"p.py": "", "utils/__init__.py": ""}}),
        ([file("src/p/data.txt")], {"env": ["PYTHONPATH=/src"]}),
        ([file("src/p/__init__.py"), file(f"{SITE}/later.pth", "/src")], {}),
        ([file(f"{USER_SITE}/p.py")], {"env": ["PYTHONNOUSERSITE=1"]}),
        ([file("src/tests/__init__.py")], {"env": ["PYTHONPATH=/src"], "files": {"p.py": "", "tests/__init__.py": ""}}),
        ([file("src/n/q.py")], {"env": ["PYTHONPATH=/src"], "files": {"n/p.py": ""}}),
        (
            [file("src/n/__init__.py", "__path__ = __import__('pkgutil').extend_path(__path__, __name__)")],
            {"env": ["PYTHONPATH=/src"], "files": {"n/p.py": ""}},
        ),
    ],
    ids=["stray-utils", "no-package", "later", "no-user-site", "stray-tests", "namespace", "old-namespace"],
)
def test_what_does_not_hide_a_wheel_stops_nothing(graft, make_base, members, settings):
    assert "hidden" not in graft.run("build", upgrade(graft, make_base, *members, **settings)).stderr


@pytest.mark.parametrize("layout", ["conda", "venv", "copies"])
def test_free_threaded_python_gets_its_wheels(graft, python_root, upstream, tmp_path, layout):
    python = Python(python_root, "/opt/conda/bin/python", "").copy(tmp_path / "root")
    shutil.copytree(downloads.FREE_THREADED_PYTHON.directory(), python.root / "opt/conda", symlinks=True)
    (python.root / "opt/conda/lib/python3.13/site-packages").mkdir(parents=True, exist_ok=True)
    if layout != "conda":
        python.run(python.interpreter, "-m", "venv", "--without-pip", *["--copies"] * (layout == "copies"), "/venv")
    base = upstream.repository()
    path = "/opt/conda/bin" if layout == "conda" else "/venv/bin"
    base.put_image([tar_of_directory(python.root)], compression="zstd", config={"Env": [f"PATH={path}"]})

    def recipe(abi):
        tag = f"cp313-{abi}-linux_{os.uname().machine}"
        return graft.recipe(base.name, {"wheel": wheel(tmp_path, "p", "1", {"p.py": "print(1)"}, tag=tag).name})

    graft.fails("build", recipe("cp313"), saying="CPython 3.13t")
    graft.run("build", recipe("cp313t"))
    assert graft.out("run", "--rm", "app", "python", "-mp") == "1"


def test_a_variable_that_names_itself_is_extended(graft, make_base):
    base = make_base(config={"Env": ["PATH=/bin", "A=a"]})
    env = [{"PATH": "/x:$PATH", "A": "${A}b $AB $PATH", "B": "<$B>"}, "PATH=${PATH}:/y"]
    run = {"run": "echo $PATH > /seen", "env": {"PATH": "/r:$PATH"}}
    graft.run("build", graft.recipe(base.name, {"config": {"env": env}}, run))
    shown = graft.out("run", "--rm", "app", "sh", "-c", 'echo "$PATH|$A|$B|$(cat /seen)"')
    assert shown == "/x:/bin:/y|ab $AB $PATH|<>|/r:/x:/bin:/y"
    cell = {"run": "echo $PATH", "env": {"PATH": "/c:$PATH"}}
    check(graft, "app", cell, container={"env": {"PATH": "$PATH:/z"}})
    assert "/c:/x:/bin:/y:/z" in graft.log("c")


def test_extending_a_path_adds_no_empty_entry_and_leaves_no_dollar(graft, make_base):
    base = make_base(config={"Env": ["PATH=/bin", "C=c"]})
    cases = {
        "A_PATH": ("/a:$A_PATH", "/a"),
        "B_DIRS": ("${B_DIRS}:/b", "/b"),
        "C": ("/x${C:+:$C,$CX}", "/x:c,$CX"),
        "D": ("/x${D:+:${D}}", "/x"),
        "E": ("${E:-e}", "e"),
        "L_PATH": ("$ORIGIN", "$ORIGIN"),
        "LISTEN": ("${LISTEN}:8080", ":8080"),
    }
    graft.run("build", graft.recipe(base.name, {"config": {"env": {name: case[0] for name, case in cases.items()}}}))
    seen = graft.out("run", "--rm", "app", "busybox", "env").splitlines()
    assert {f"{name}={case[1]}" for name, case in cases.items()} <= set(seen)
    graft.fails("build", graft.recipe(base.name, {"config": {"env": {"PATH": "$C/bin:$PATH"}}}), saying="PATH has $C")


@pytest.mark.parametrize("sources", ["src", "src/"])
def test_what_was_kept_stale_stays_stale_for_the_next_build(graft, make_base, sources):
    base = make_base(tar(file("app/src/deep/a.c", "1"), file("app/out"), file("app/src/lock")))
    step = {"url": "repo", "to": "/app", "keep": ["out", "src/lock"], "built-from": [sources]}
    commit(graft.directory / "repo", {"src/deep/a.c": "1"})
    graft.run("build", graft.recipe(base.name, {"git": {**step, "stale": True}}))
    graft.run("build", graft.recipe("local:app", {"git": step}))
    commit(graft.directory / "repo", {"src/deep/a.c": "2"})
    graft.fails("build", graft.recipe(base.name, {"git": step}), saying="changed: src/deep/a.c")
    graft.run("build", graft.recipe(base.name, {"git": {**step, "stale": True}}))
    graft.fails("build", graft.recipe("local:app", {"git": step}), saying="changed: src/deep/a.c")


@pytest.mark.parametrize(
    "change, named",
    [
        ({"src/lib.rs": "v2"}, "src/lib.rs"),
        ({"src/new.rs": ""}, "src/new.rs"),
        ({"Cargo.toml": "longer"}, "Cargo.toml"),
    ],
    ids=["same-size", "added", "other-size"],
)
def test_a_checkout_stops_when_the_sources_of_what_it_keeps_have_changed(graft, make_base, change, named):
    sources = {"src/lib.rs": "v1", "Cargo.toml": "c"}
    base = make_base(tar(*[file(f"app/{n}", text) for n, text in {**sources, "target/made.rs": "x"}.items()]))
    step = {"url": "repo", "to": "/app", "keep": ["target"], "built-from": ["**/*.rs", "Cargo.toml"]}
    commit(graft.directory / "repo", {**sources, "free.py": ""})
    graft.run("build", graft.recipe(base.name, {"git": step}))
    commit(graft.directory / "repo", change)
    graft.fails("build", graft.recipe(base.name, {"git": step}), saying=["stale", named])
    graft.run("build", graft.recipe(base.name, {"git": {**step, "stale": True}}))


def test_a_lock_pins_by_content_where_the_server_states_no_version(graft, base, serve):
    server, served = serve(), [tar(file("a", "1"))]
    server.rules.append(lambda _: Reply(200, body=served[-1]))
    recipe = graft.recipe(base.name, {"unpack": {"from": f"http://{server.host}/a.tar", "to": "/"}})
    graft.run("resolve", recipe, "-o", "lock.json")
    graft.run("build", recipe, "--lock", "lock.json")
    served.append(tar(file("a", "2")))
    graft.use_empty_store()
    graft.fails("build", recipe, "--lock", "lock.json", saying="a.tar", status=1)
