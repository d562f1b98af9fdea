"""The `pip` step and `deps: true`: locks, logins, and what may be replaced."""

import codecs
import hashlib
import json

import pytest

from helpers import downloads
from helpers.archives import tar, wheel
from helpers.git import commit
from helpers.graft import digest_of
from helpers.projects import projects_in, versions_in
from helpers.server import Reply
from helpers.site import INTERPRETER, PATH

PASSWORD = "an-index-password-0123"


def pip(index, *packages, **keys):
    return {"pip": {"packages": packages, "index": index.url, **keys}}


def own_wheel(graft, name, version, *needs):
    metadata = "".join(f"Requires-Dist: {each}\n" for each in needs)
    return str(wheel(graft.directory / "dist", name, version, {f"{name}.py": ""}, metadata=metadata))


def test_a_lock_asks_no_index_and_verify_reproduces_the_image(graft, pip_base, index, target):
    index.add("top", "1.0", "leaf", "numbers-lib")
    leaf = index.add("leaf", "1.0")
    graft.write("needs/all.txt", "-r more.txt\n")
    graft.write("needs/more.txt", "top\n")
    later = {"copy": {"from": "needs", "to": "/needs"}, "if": "${{ params.copy }}"}
    keys = {"params": {"copy": "true"}, "publish": {"to": target.name, "floating": ["latest"]}}
    recipe = graft.recipe(pip_base.name, pip(index, requirements="needs/all.txt"), later, **keys)
    first = graft.run("publish", recipe)
    assert "added leaf 1.0, top 1.0" in first.stderr
    assert index.downloads() == ["leaf-1.0-py3-none-any.whl", "top-1.0-py3-none-any.whl"]  # once each
    assert index.url_of(leaf.name) in graft.out("resolve", recipe, "-o", "lock.json")
    assert json.loads((graft.directory / "lock.json").read_text())["steps"][0]["requirements"]["wheels"][0] == {
        "url": index.url_of(leaf.name),
        "sha256": hashlib.sha256(leaf.read_bytes()).hexdigest(),
        "origin": "needed",
    }

    index.add("leaf", "2.0")
    graft.use_empty_store()
    index.requests.clear()
    assert digest_of(graft.run("build", recipe, "--lock", "lock.json", env={"PATH": "/nowhere"})) == digest_of(first)
    assert not index.seen("GET", "/simple")
    graft.write("needs/more.txt", "top<2\n")
    graft.fails("build", recipe, "--lock", "lock.json", saying="requirements have changed")

    assert "added leaf 2.0" in graft.run("publish", recipe, "--set", "copy=false").stderr
    index.add("leaf", "3.0")
    graft.use_empty_store()
    index.requests.clear()
    (graft.directory / "needs/all.txt").unlink()
    graft.run("verify", target.name)
    assert not index.seen("GET", "/simple")
    index.add("leaf", "2.0", "tampered")
    graft.fails("verify", target.name, status=1, saying="has changed since it was pinned")


def test_a_night_takes_what_the_index_has_by_then(graft, pip_base, index, target):
    index.add("top", "1.0")
    recipe = graft.recipe(pip_base.name, pip(index, "top"), publish={"to": target.name, "floating": ["latest"]})
    assert not graft.json("publish", recipe)["unchanged"]
    assert graft.json("publish", recipe)["unchanged"]
    index.add("top", "2.0")
    assert not graft.json("publish", recipe)["unchanged"]
    assert versions_in(graft, target.name)["top"] == "2.0"


def test_a_wheel_brings_what_it_needs_and_keeps_what_fits(graft, pip_base, index):
    index.add(
        "middle",
        "1.0",
        "leaf; extra == 'fast'",
        "absent; extra == 'other'",
        metadata="Provides-Extra: fast\n",
    )
    for name, version in [("leaf", "1.0"), ("numbers_lib", "2.0"), ("six", "9.0"), ("sibling", "9.0")]:
        index.add(name, version)
    wheels = [
        own_wheel(graft, "kern", "1.0+abc", "middle[fast]", "numbers-lib>=2", "six", "sibling"),
        own_wheel(graft, "sibling", "1.0", "kern"),
    ]
    recipe = graft.recipe(
        pip_base.name, {"config": {"env": {"PIP_INDEX_URL": index.url}}}, {"wheel": {"from": wheels, "deps": True}}
    )
    said = graft.run("publish", recipe).stderr
    assert "replaced numbers-lib 1.0 by 2.0" in said and "added leaf 1.0, middle 1.0" in said and "warning" not in said
    found = projects_in(graft)
    assert [found[name] for name in ("middle", "leaf", "numbers-lib")] == ["1.0", "1.0", "2.0"]
    assert found["six"].startswith("1.16.0") and found["sibling"] == "1.0 REQUESTED direct_url.json"


def test_a_wheel_that_has_all_it_needs_takes_neither_pip_nor_a_container(graft, make_base):
    base = make_base(tar(*INTERPRETER), config=PATH)
    recipe = graft.recipe(base.name, {"wheel": own_wheel(graft, "kern", "1", "absent; os_name == 'nt'"), "deps": True})
    graft.run("publish", recipe, env={"PATH": "/nowhere"})
    own_wheel(graft, "kern", "1", "absent")
    graft.fails("publish", recipe, saying=["takes pip 22.2 or later", "/opt/env/bin/python has none", "'wheel' step"])


def test_an_installed_project_gives_way_only_if_the_step_names_it(graft, pip_base, index):
    index.add("top", "1.0", "numbers-lib>=2")
    index.add("numbers_lib", "2.0")
    words = [
        "top 1.0 requires numbers-lib>=2",
        "the image's old-user 1.0 requires numbers-lib<3",
        "'replace: [numbers-lib]'",
    ]
    graft.fails(
        "publish", graft.recipe(pip_base.name, pip(index, "top")), saying=["the image's numbers-lib 1.0", *words]
    )
    assert graft.json("images") == []
    graft.run("publish", graft.recipe(pip_base.name, pip(index, "top", replace=["Numbers_Lib", "six"])))
    assert {("numbers-lib", "2.0"), ("six", "1.16.0")} <= versions_in(graft).items()
    index.add("numbers_lib", "3.0")
    graft.fails(
        "publish",
        "recipe.yaml",
        status=1,
        saying="old-user 1.0 requires numbers-lib<3, but 3.0 is installed (step 1, pip)",
    )


ROCM_CASES = {
    "a dependency's torch": (
        ["newer"],
        {},
        ["newer 1.0 depends on torch>=3", "torch==2.9.0+rocm7.1 is from the image's ROCm build"],
    ),
    "a named torch": (["torch>=3"], {}, ["torch 3.0 would replace ROCm's torch 2.9.0+rocm7.1"]),
    "a torch in replace": (
        ["newer"],
        {"replace": ["torch"]},
        ["would replace ROCm's torch", "newer 1.0 requires torch>=3"],
    ),
    "another Triton": (
        ["kernels"],
        {},
        ["triton 3.5 would replace ROCm's pytorch-triton-rocm 3.4", "kernels 1.0 requires triton"],
    ),
    "PyPI's torchvision": (["vision"], {}, ["torchvision 0.24 would bring a build for CUDA", "vision 1.0 requires"]),
    "a build for CUDA": (["attention"], {}, ["attention 1.0+cu128 would bring a build for CUDA"]),
    "CUDA's libraries": (
        ["green"],
        {},
        ["nvidia-cublas-cu12 12.0 would bring NVIDIA's libraries", "green 1.0 requires"],
    ),
}


@pytest.fixture
def rocm(graft, index):
    """A step that makes the base a ROCm image, with an index like PyPI."""
    index.add("newer", "1.0", "torch>=3")
    index.add("torch", "3.0", "nvidia-cublas-cu12")
    index.add("nvidia_cublas_cu12", "12.0")
    index.add("green", "1.0", "nvidia-cublas-cu12")
    index.add("kernels", "1.0", "triton")
    index.add("triton", "3.5")
    index.add("vision", "1.0", "torchvision")
    index.add("torchvision", "0.24")
    index.add("attention", "1.0+cu128")
    return {"wheel": [own_wheel(graft, "torch", "2.9.0+rocm7.1"), own_wheel(graft, "pytorch_triton_rocm", "3.4")]}


@pytest.mark.parametrize("case", ROCM_CASES)
def test_rocm_builds_stay_and_cuda_stays_out(graft, pip_base, index, rocm, case):
    packages, keys, words = ROCM_CASES[case]
    graft.fails("publish", graft.recipe(pip_base.name, rocm, pip(index, *packages, **keys)), saying=words)
    assert graft.json("images") == []


def test_what_fits_rocm_is_chosen_and_a_rocm_build_may_replace_another(graft, pip_base, index, rocm):
    index.add("newer", "0.9", "torch==2.9.0", "nvidia-ml-py")
    index.add("nvidia_ml_py", "12.0")
    graft.run("publish", graft.recipe(pip_base.name, rocm, pip(index, "newer", "torch")))
    assert {("newer", "0.9"), ("torch", "2.9.0+rocm7.1")} <= versions_in(graft).items()
    assert not index.seen("GET", "torch-3.0")
    index.add("torch", "2.10.0+rocm7.2")
    said = graft.run("publish", graft.recipe(pip_base.name, rocm, pip(index, "torch==2.10.0"))).stderr
    assert "replaced torch 2.9.0+rocm7.1 by 2.10.0+rocm7.2" in said


def test_a_project_without_a_wheel_points_to_a_run_step(graft, pip_base, index):
    index.add("top", "1.0", "built")
    index.files["built-1.0.tar.gz"] = graft.write("built-1.0.tar.gz", tar(compression="gz"))
    graft.fails(
        "build",
        graft.recipe(pip_base.name, pip(index, "top")),
        saying=["no index has a wheel of built (from top)", "'run' step"],
    )


@pytest.mark.parametrize("stated", ["sha256", "md5", ""])
def test_a_current_pip_that_downloads_only_metadata(graft, pip_base, index, stated):
    index.hash, index.serves_metadata = stated, True
    top = index.add("top", "1.0+local")
    recipe = graft.recipe(pip_base.name, {"wheel": f"{downloads.CURRENT_PIP.directory()}/*.whl"}, pip(index, "top"))
    (pinned,) = graft.json("resolve", recipe)["steps"][1]["requirements"]["wheels"]
    assert pinned["sha256"] == hashlib.sha256(top.read_bytes()).hexdigest()
    assert index.seen("GET", ".metadata") and len(index.downloads()) == 1


@pytest.mark.parametrize("way", ["url", "secret", "file", "host"])
def test_a_login_reaches_the_index_and_nothing_else(graft, pip_base, index, way):
    index.add("top", "1.0")
    index.login = ("ci", PASSWORD)
    url = index.url.replace("//", f"//ci:{PASSWORD if way in ('url', 'host') else '${INDEX_TOKEN}'}@")
    graft.write("requirements.txt", f"--index-url {url}\ntop" if way == "file" else "top")
    graft.env |= {"PIP_INDEX_URL": url} if way == "host" else {"INDEX_TOKEN": PASSWORD}
    keys = {"index": url} if way in ("url", "secret") else {}
    recipe = graft.recipe(
        pip_base.name, {"pip": {"requirements": "requirements.txt", "secrets": ["INDEX_TOKEN"], **keys}}
    )
    shown = graft.run("resolve", recipe, "-o", "lock.json")
    graft.use_empty_store()
    built = graft.run("build", recipe, "--lock", "lock.json")
    assert "added top 1.0" in built.stderr
    assert PASSWORD not in shown.stdout + shown.stderr + built.stderr + (graft.directory / "lock.json").read_text()
    assert not [path for path in graft.store.rglob("*") if path.is_file() and PASSWORD.encode() in path.read_bytes()]

    index.login = ("ci", "another")
    assert PASSWORD not in graft.fails("build", recipe, saying=["pip cannot read", "401", "login"]).stderr


def test_an_index_that_fails_is_not_passed_over(graft, pip_base, index, serve):
    index.add("top", "1.0")
    private = serve()
    recipe = graft.recipe(pip_base.name, pip(index, "top", **{"extra-index": f"http://{private.host}/simple"}))
    graft.run("build", recipe)
    private.rules.append(lambda _: Reply(400))
    graft.fails("build", recipe, status=1, saying=f"pip cannot read http://{private.host}/simple/top/")


def test_an_index_that_forbids_its_login_is_not_passed_over(graft, pip_base, index, serve):
    index.add("top", "1.0")
    private = serve()
    private.rules.append(lambda _: Reply(403))

    def recipe(login):
        return graft.recipe(pip_base.name, pip(index, "top", **{"extra-index": f"http://{login}{private.host}/simple"}))

    assert "added top 1.0" in graft.run("build", recipe("")).stderr
    said = graft.fails("build", recipe(f"ci:{PASSWORD}@"), saying=["pip cannot read", "403", "expired"]).stderr
    assert PASSWORD not in said


@pytest.mark.parametrize(
    "path, text, step",
    [
        ("/root/.netrc", "machine 127.0.0.1 login ci password expired", {"extra-index": "http://{host}/simple"}),
        ("/etc/pip.conf", "[global]\nextra-index-url = http://{host}/Token0123456789/simple", {}),
        ("/unused", "", {"extra-index": "http://{host}/${{TOKEN}}/simple", "secrets": "TOKEN"}),
    ],
    ids=["netrc", "pip.conf", "variable"],
)
def test_a_forbidden_login_counts_wherever_it_is_given(graft, pip_base, index, serve, path, text, step):
    index.add("sentencepiece2", "1.0")
    private = serve()
    private.rules.append(lambda _: Reply(403))
    public = pip(index, "sentencepiece2", **{"extra-index": f"http://{private.host}/0123456789abcdef/simple"})
    assert "added sentencepiece2" in graft.run("build", graft.recipe(pip_base.name, public)).stderr

    graft.write("settings", text.format(host=private.host))
    step = pip(index, "sentencepiece2", **{key: value.format(host=private.host) for key, value in step.items()})
    recipe = graft.recipe(pip_base.name, {"copy": {"from": "settings", "to": path}}, step)
    said = graft.fails("build", recipe, env={"TOKEN": "lowercaseword"}, saying=["pip cannot read", "403"]).stderr
    assert "lowercaseword" not in said and "Token0123456789" not in said


def test_choosing_wheels_counts_all_the_recipes_steps(graft, pip_base, index):
    index.add("top", "1.0")
    recipe = graft.recipe(pip_base.name, pip(index, "top"), {"remove": "/a"}, {"remove": "/b"})
    assert "step 1 of 3: pip" in graft.run("resolve", recipe).stderr


def test_the_images_own_index_comes_before_the_hosts(graft, pip_base, index):
    graft.write("pip.conf", f"[global]\nindex-url = {index.url}\nno-deps = true\n")
    index.add("top", "1.0", "leaf")
    index.add("leaf", "1.0")
    recipe = graft.recipe(pip_base.name, {"copy": {"from": "pip.conf", "to": "/etc/pip.conf"}}, {"pip": ["top"]})
    assert (
        "added leaf 1.0, top 1.0"
        in graft.run("build", recipe, env={"PIP_INDEX_URL": "http://127.0.0.1:1/simple"}).stderr
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_requirements_file_from_windows_gives_the_same_image(graft, pip_base, index, encoding):
    index.add("top", "1.0")
    recipe = graft.recipe(pip_base.name, pip(index, requirements="requirements.txt"))
    graft.write("requirements.txt", "top>=1\n")
    graft.run("resolve", recipe, "-o", "lock.json")
    graft.write("requirements.txt", codecs.encode("# caf\u00e9 \\\r\n\r\ntop\\\r\n>=1 # why", encoding))
    assert "added top 1.0" in graft.run("build", recipe, "--lock", "lock.json").stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        *[
            (line, ["requirements.txt:2", "'run' step"])
            for line in ("-e .", "./a.whl", "a @ git+https://h/a", "a @ file:///a.whl", "-f wheels")
        ],
        ("-r requirements.txt", ["includes itself"]),
        ("-r", ["--requirement has no value"]),
    ],
)
def test_lines_that_cannot_be_pinned_are_refused_before_any_work(graft, base, line, words):
    graft.write("requirements.txt", f"six\n{line}\n")
    graft.fails("build", graft.recipe(base.name, {"pip": {"requirements": "requirements.txt"}}), saying=words)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"pip": []}, "nothing to install"),
        ({"pip": "requirements.txt"}, "a file goes in 'requirements'"),
        ({"pip": ["--index-url=http://h"]}, "not one requirement"),
        ({"pip": ["a\n--pre"]}, "not one requirement"),
        ({"pip": {"packages": "a", "index": "/wheels"}}, "http or https URL"),
        ({"pip": {"packages": "a", "replace": "a>1"}}, "not a project's name"),
        ({"wheel": "requirements.txt"}, "a 'pip' step"),
        ({"wheel": "einops==0.8"}, "a 'pip' step"),
        ({"wheel": {"from": "a.whl", "index": "http://h"}}, "add 'deps: true'"),
        ({"wheel": {"from": "a.whl", "deps": True}, "deps": False}, "'deps' twice"),
    ],
)
def test_mistakes_in_the_step_are_named(graft, step, words):
    graft.fails("resolve", graft.recipe("scratch", step), saying=["recipe.yaml:", words])


def test_pip_chooses_for_any_user(machine, pip_base, index):
    index.add("top", "1.0")
    machine.run("build", machine.recipe(pip_base.name, pip(index, "top", compile=True)))
    assert versions_in(machine)["top"] == "1.0"
    assert machine.leftovers() == []


@pytest.mark.parametrize("password", ["ab/cdEFGH+ijklmn0p==", "abcdEFGH@ijkl#mn0p?"])
def test_a_secret_is_escaped_for_a_login(graft, pip_base, index, password):
    index.add("amd_kern", "1.0")
    index.login = ("amd", password)
    step = pip(index, "amd-kern", secrets=["WHO", "TOKEN"])
    step["pip"]["index"] = index.url.replace("//", "//${WHO}:${TOKEN}@")
    said = graft.run("build", graft.recipe(pip_base.name, step), env={"WHO": "amd", "TOKEN": password}).stderr
    assert "added amd-kern 1.0" in said and "EFGH" not in said


def test_a_login_that_breaks_its_url_is_not_shown(graft, pip_base):
    env = {"PIP_INDEX_URL": "https://ci:ab/cdEFGH@127.0.0.1:1/simple"}
    said = graft.fails("build", graft.recipe(pip_base.name, {"pip": ["top"]}), env=env, saying="'/' as %2F").stderr
    assert "EFGH" not in said


@pytest.mark.parametrize("way", ["host", "secret", "spelled out"])
def test_a_token_in_an_indexs_path_goes_into_no_image_unless_the_recipe_has_it(graft, pip_base, index, way):
    token = "Zq8tok3nAbcxxxxx"
    index.add("top", "1.0")

    def without_token(request):
        request.target = request.target.removeprefix(f"/{token}")

    index.rules.append(without_token)
    url = f"http://{index.host}/{token}/simple"
    keys = {
        "host": {},
        "secret": {"index": "${PIP_INDEX_URL}", "secrets": "PIP_INDEX_URL"},
        "spelled out": {"index": url},
    }
    recipe = graft.recipe(pip_base.name, {"pip": {"packages": "top", **keys[way]}})
    graft.env["PIP_INDEX_URL"] = url
    if way == "spelled out":
        assert "added top 1.0" in graft.run("build", recipe).stderr
    else:
        assert token not in graft.fails("build", recipe, saying="would hold a secret").stderr


def test_a_login_that_only_the_image_has_is_asked_for(graft, pip_base, index):
    index.add("top", "1.0")
    index.login, index.serves_metadata = ("ci", PASSWORD), True
    graft.write("pip.conf", f"[global]\nindex-url = {index.url.replace('//', f'//ci:{PASSWORD}@')}\n")
    steps = [
        {"wheel": f"{downloads.CURRENT_PIP.directory()}/*.whl"},
        {"copy": {"from": "pip.conf", "to": "/etc/pip.conf"}},
    ]
    graft.fails("build", graft.recipe(pip_base.name, *steps, {"pip": ["top"]}), saying="give the index's login")


def test_a_plain_http_index_is_not_passed_over(graft, pip_base, index):
    """pip trusts any loopback address, so this index has a name that only the proxy is asked for."""
    index.add("ours", "9.0")
    graft.env["http_proxy"] = f"http://{index.host}"
    graft.write("r.txt", "--extra-index-url http://index.invalid/simple\nours\n")
    recipe = graft.recipe(pip_base.name, pip(index, requirements="r.txt"))
    graft.fails("build", recipe, saying=["pass over index.invalid", "PIP_TRUSTED_HOST"])
    assert "added ours 9.0" in graft.run("build", recipe, env={"PIP_TRUSTED_HOST": "index.invalid"}).stderr


def test_what_the_base_left_unmet_is_no_conflict(graft, pip_base, index, target):
    for name, *needs in [("acc", "torch", "high", "leaf"), ("leaf",), ("low",), ("triton",), ("nvidia_cublas_cu12",)]:
        index.add(name, "1.0", *needs)
    wheels = [
        own_wheel(graft, "torch", "2.9.0+rocm7.1", "triton==1.0", "pytorch-triton-rocm"),
        own_wheel(graft, "triton", "3.5.0+git1"),
        own_wheel(graft, "high", "1.0", "low<2", "nvidia-cublas-cu12"),
        own_wheel(graft, "low", "2.0"),
    ]
    graft.run("build", graft.recipe(pip_base.name, {"wheel": wheels, "deps": False}), "--push", "-t", target.name)
    said = graft.run("publish", graft.recipe(target.name, pip(index, "acc"))).stderr
    assert "added acc 1.0, leaf 1.0" in said and "replaced" not in said and "warning" not in said
    assert "triton==1.0" in graft.out("run", "--rm", "--network=none", "app", "python3", "-m", "pip", "check", status=1)
    said = graft.run("publish", graft.recipe(target.name, pip(index, "acc", replace="low"))).stderr
    assert "replaced low 2.0 by 1.0" in said
    index.requests.clear()
    step = {"from": own_wheel(graft, "kern", "1", "torch"), "deps": True, "index": index.url}
    graft.run("publish", graft.recipe(target.name, {"wheel": step}))
    assert not index.requests


def test_a_mistyped_extra_is_pointed_out(graft, pip_base, index):
    index.add("top", "1.0")
    said = graft.run("build", graft.recipe(pip_base.name, pip(index, "top[typo]"))).stderr
    assert "warning: pip: top 1.0 does not provide the extra 'typo'" in said


def test_what_is_pushed_does_not_take_an_edits_earlier_choice(graft, pip_base, index, target):
    index.add("top", "1.0")
    commit(graft.directory / "repo", {"a": "1"})
    graft.write("repo/a", "2")
    steps = [pip(index, "top"), {"git": {"url": "repo", "to": "/app", "uncommitted": True}}]
    recipe = graft.recipe(pip_base.name, *steps, publish={"to": target.name, "floating": ["latest"]})
    graft.run("build", recipe)
    index.add("top", "2.0")
    assert "added top 2.0" in graft.run("publish", recipe).stderr
    assert "added top 2.0" in graft.run("build", recipe, "--push", "-t", target.name).stderr


def test_an_edit_does_not_wait_for_the_index(graft, pip_base, index):
    index.add("top", "1.0")
    commit(graft.directory / "repo", {"a": "1"})
    recipe = graft.recipe(pip_base.name, pip(index, "top"), {"git": {"url": "repo", "to": "/app", "uncommitted": True}})
    graft.write("repo/a", "2")
    first = graft.run("build", recipe)
    index.add("top", "2.0")
    index.requests.clear()
    again = graft.run("build", recipe)
    assert digest_of(again) == digest_of(first) and "reused today's choice" in again.stderr
    graft.write("repo/a", "3")
    assert "added top 1.0" in graft.run("build", recipe).stderr and not index.requests
    assert "top-2.0" in graft.out("resolve", recipe)
    assert "added top 2.0" in graft.run("build", recipe, "--no-cache").stderr
    assert "added top 2.0" in graft.run("build", recipe).stderr
    index.add("top", "3.0")
    graft.write("repo/a", "1")
    assert "added top 3.0" in graft.run("build", recipe).stderr
