"""`--cache-to` and `--cache-from`. Each build is on a fresh runner."""

import pytest

from helpers.archives import wheel
from helpers.graft import digest_of
from helpers.python import Python
from helpers.registry import OCI
from helpers.server import Reply

DOCKERFILE = """FROM {base} AS compile
ARG ARCH=gfx942
COPY kernel /
RUN echo ran-compile && head -c 3000000 /dev/urandom > /objects
RUN echo ran-link && cat /kernel /proc/sys/kernel/random/uuid > /library
FROM {base}
ARG COMMIT
LABEL commit=$COMMIT
COPY --from=compile /library /
RUN --mount=source=setup,target=/setup echo ran-setup && cat /setup /library > /installed
COPY app /
RUN echo ran-app && cat /app >> /installed
"""
ALL = ["compile", "link", "setup", "app"]


@pytest.fixture
def build(graft, base):
    """Returns the commands that ran."""
    graft.write("c/Dockerfile", DOCKERFILE.format(base=base.name))
    for name in ("kernel", "setup", "app"):
        graft.write(f"c/{name}", name)

    def run(*flags):
        graft.use_empty_store()
        done = graft.run("build", "c", *flags)
        run.digest = digest_of(done)
        return [line.split("ran-")[1] for line in done.stderr.splitlines() if "ran-" in line and "echo" not in line]

    return run


def test_a_full_hit_gives_the_same_image_and_downloads_no_layer(graft, build, hub, upstream, target, serve, buildah):
    proxy, cache = serve(hub), hub.repository()
    assert build("--cache-to", f"type=registry,ref={cache.name},mode=max", "--cache-from", cache.name) == ALL
    first = build.digest
    assert build("--cache-from", f"type=registry,ref={proxy.name(cache)}", "--push", "-t", proxy.name(target)) == []
    assert build.digest == first and (buildah.files(target.name) / "installed").read_text().endswith("\napp")
    assert not [digest for digest in cache.layer_digests() if proxy.seen("GET", digest)]


@pytest.mark.parametrize(
    "changed, flags, ran",
    [
        ("app", [], ["app"]),
        ("setup", [], ["setup", "app"]),
        ("kernel", [], ALL),
        ("unused", [], []),
        ("unused", ["--build-arg=ARCH=gfx950"], ALL),
        ("unused", ["--build-arg=COMMIT=1"], ["setup", "app"]),
        ("unused", ["--no-cache"], ALL),
    ],
)
def test_only_what_follows_a_change_runs_again(graft, build, hub, serve, changed, flags, ran):
    proxy, cache = serve(hub), hub.repository()
    build("--cache-to", f"type=registry,ref={cache.name},mode=max")
    graft.write(f"c/{changed}", f"new {changed}")
    assert build("--cache-from", proxy.name(cache), *flags) == ran
    (objects,) = [layer["digest"] for layer in cache.manifest()["layers"] if layer["size"] > 2_000_000]
    assert not proxy.seen("GET", objects)
    installed = graft.out("run", "--rm", "--network=none", "local:c", "cat", "/installed")
    assert ("new " + changed in installed) == (changed != "unused")


def test_the_smaller_mode_keeps_only_the_final_stage_and_a_directory_serves_too(graft, build):
    build("--cache-to", "type=local,dest=cache")
    assert max(path.stat().st_size for path in (graft.directory / "cache").rglob("*")) < 2_000_000
    graft.write("c/app", "new")
    assert build("--cache-from", "type=local,src=cache") == ["app"]


def test_a_cache_that_was_restored_is_written_on_whole(graft, build, hub):
    first, second = hub.repository(), hub.repository()
    build("--cache-to", f"type=registry,ref={first.name},mode=max")
    assert build("--cache-from", first.name, "--cache-to", f"type=registry,ref={second.name},mode=max") == []
    assert build("--cache-from", second.name, "--target", "compile") == []


def test_a_new_base_restores_nothing(graft, build, make_base, hub):
    cache = hub.repository()
    build("--cache-to", f"type=registry,ref={cache.name},mode=max")
    graft.write("c/Dockerfile", DOCKERFILE.format(base=make_base().name))
    assert build("--cache-from", cache.name) == ALL


def test_a_source_that_is_no_cache_costs_only_time(graft, build, base):
    assert build("--cache-from", base.name, "--cache-from", "type=local,src=absent") == ALL
    assert "not one that graft's --cache-to wrote" in graft.last_stderr


def test_a_cache_that_has_lost_a_layer_is_passed_over(graft, build):
    build("--cache-to", "type=local,dest=cache,mode=max")
    max((graft.directory / "cache").glob("blobs/*/*"), key=lambda path: path.stat().st_size).unlink()
    assert build("--cache-from", "type=local,src=cache") == ALL and "has lost the layer" in graft.last_stderr


def test_a_destination_that_refuses_stops_the_build_before_any_command(graft, build, hub, serve):
    proxy = serve(hub)
    proxy.rules.append(lambda request: request.method != "GET" and Reply(403))
    destination = f"type=registry,ref={proxy.name(hub.repository())}"
    assert "ran-" not in graft.fails("build", "c", "--cache-to", destination, saying="--cache-to").stderr
    assert build("--cache-to", destination + ",ignore-error=true") == ALL


def test_a_cache_replaces_a_cache_and_never_an_image(graft, build, make_base, hub):
    image, cache = make_base(), hub.repository()
    before = image.tags()
    graft.fails("build", "c", "--cache-to", image.name, saying="is an image")
    assert image.tags() == before
    member = image.put_image([], tag=None, architecture="s390x") | {
        "platform": {"os": "linux", "architecture": "s390x"}
    }
    image.put_manifest({"schemaVersion": 2, "mediaType": OCI["index"], "manifests": [member]}, "other")
    graft.fails("build", "c", "--cache-to", f"{image.name}:other", saying="is an image")
    config = cache.put_blob("application/vnd.buildkit.cacheconfig.v0", b"{}")
    cache.put_manifest({"schemaVersion": 2, "mediaType": OCI["manifest"], "config": config, "layers": []}, "latest")
    assert build("--cache-from", cache.name, "--cache-to", cache.name) == ALL
    assert build("--cache-from", cache.name, "--cache-to", cache.name) == []


def test_a_cache_of_very_many_layers_keeps_the_last_stages(graft):
    steps = "".join(f"COPY <<END /{{0}}-{i}\nEND\n" for i in range(110))
    stages = [f"FROM scratch AS s{i}\n{steps.format(i)}" for i in range(5)]
    last = "FROM scratch\n" + "".join(f"COPY --from=s{i} /{i}-0 /\n" for i in range(5))
    graft.write("c/Dockerfile", "".join(stages) + last)
    first = graft.run("build", "c", "--cache-to", "type=local,dest=cache,mode=max")
    graft.use_empty_store()
    second = graft.run("build", "c", "--cache-from", "type=local,src=cache")
    assert (
        "500 layers" in first.stderr and "built" not in second.stderr.splitlines()[-1] and first.stdout == second.stdout
    )


def test_a_recipe_is_restored_up_to_its_first_wheel(graft, python_root, upstream, hub):
    base, cache = Python(python_root, "/usr/bin/python3", "").push(upstream), hub.repository()
    path = wheel(graft.directory / "dist", "a", "1", {"a.py": ""})
    say = "print('ran', %r); open('/a', 'a').write('.')"
    steps = [
        {"run": ["/usr/bin/python3", "-c", say % "before"]},
        {"wheel": str(path)},
        {"run": ["/usr/bin/python3", "-c", say % "after"]},
    ]
    recipe = graft.recipe(base.name, *steps)
    assert "\nran before" in graft.run("build", recipe, "--cache-to", cache.name).stderr
    graft.use_empty_store()
    log = graft.run("build", recipe, "--cache-from", cache.name).stderr
    assert "\nran before" not in log and "\nran after" in log
