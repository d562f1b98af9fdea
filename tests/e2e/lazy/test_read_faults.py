"""A fault in a lazy layer is never a verdict, and leaves nothing hanging or mounted."""

import contextlib
import dataclasses
import os
import signal
import subprocess
import threading

import pytest

from helpers.archives import file, tar
from helpers.checks import check
from helpers.faults import Faults
from helpers.host import Sleep, is_running
from helpers.hosted import DockerHub
from helpers.lazy import MIB, LazyImage, checksum, has_tree, noise, servers_of
from helpers.machine import eventually
from helpers.registry import OCI, sha256
from helpers.server import STALL, Once, Reply
from helpers.soak import rounds
from helpers.trap import full, small_disk

# As a test does that skips itself where its library is missing.
FORGIVING = "cat /notes/3 || echo skipped"


def corrupt(image):
    def rule(request):
        if image.is_for_span(request):
            reply = image.proxy.default(request)
            return dataclasses.replace(reply, body=reply.body[:5000] + b"spoiled!" + reply.body[5008:])

    return rule


def signal_server(graft, image, number):
    """No span arrives, so the read cannot be answered before the signal."""

    def rule(request):
        for pid in servers_of(graft) if image.is_for_span(request) else []:
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
        return image.is_for_span(request) and Reply(503)

    return rule


@pytest.fixture(params=["gone", "corrupt", "killed", "stopped"])
def fault(request, graft, lazy):
    """Strikes at the first span, and gives words of the reason."""
    graft.env["GRAFT_STALL_TIMEOUT"] = "5s"
    rule, words = {
        "gone": (lambda r: lazy.is_for_span(r) and Reply(404), "could not be read"),
        "corrupt": (corrupt(lazy), "could not be read"),
        "killed": (signal_server(graft, lazy, signal.SIGKILL), "has died"),
        "stopped": (signal_server(graft, lazy, signal.SIGSTOP), "stopped answering"),
    }[request.param]
    lazy.proxy.rules.append(rule)
    yield words
    assert servers_of(graft) == [] and not [*graft.store.glob("tmp/*"), *graft.store.glob("bundles/*")]


def test_a_cell_is_an_error_whatever_its_status(graft, lazy, fault):
    first, second = check(graft, lazy.name, {"name": "d", "run": "test -e /notes/3"}, {"run": FORGIVING}, status=3)
    assert first["status"] == "passed"  # it reads no span
    assert second["status"] == "error" and fault in second["reason"]


def test_run_fails_whatever_its_status(graft, lazy, fault):
    assert fault in graft.run("run", "--rm", lazy.name, "sh", "-c", FORGIVING, status=125).stderr


def test_a_command_of_a_build_fails_and_is_not_cached(graft, lazy, fault):
    recipe = graft.recipe(lazy.name, {"run": f"({FORGIVING}) > /seen"})
    graft.fails("build", recipe, status=1, saying=fault)
    lazy.proxy.rules.clear()
    graft.run("build", recipe)
    assert graft.out("run", "--rm", "app", "cat", "/seen") == "note 3"


def test_exec_fails_from_the_first_fault_until_the_container_is_started_again(graft, lazy):
    graft.run("run", "-d", "--name", "c", lazy.name, "sleep", "1000")
    lazy.proxy.rules.append(lambda r: lazy.is_for_span(r) and Reply(404))
    for script in (FORGIVING, "true"):
        assert "could not be read" in graft.run("exec", "c", "sh", "-c", script, status=125).stderr
    graft.run("stop", "c")
    lazy.proxy.rules.clear()
    graft.run("start", "c")
    assert graft.out("exec", "c", "cat", "/notes/3") == "note 3"
    graft.run("rm", "-f", "c")


def test_exec_fails_once_the_server_has_died(graft, lazy):
    graft.run("run", "-d", "--rm", "--name", "c", lazy.name, "sleep", "1000")
    os.kill(*servers_of(graft), signal.SIGKILL)
    assert "has died" in graft.run("exec", "c", "test", "!", "-e", "/data/1", status=125).stderr
    graft.run("rm", "-f", "c")


def test_a_spoiled_piece_in_the_store_is_fetched_again(graft, lazy):
    check(graft, lazy.name, {"run": "cat /notes/3"})
    pieces = list(graft.store.glob("spans/*/*"))
    assert len(pieces) > 1
    for piece in pieces:
        piece.write_bytes(bytes(piece.stat().st_size // 2))
    check(graft, lazy.name, {"run": "cat /notes/3"})
    assert graft.log("c") == "note 3"


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_nothing_outlives_a_check_that_waits_for_the_network(graft, lazy, number):
    sleep = Sleep()
    lazy.proxy.rules.append(lambda request: lazy.is_for_span(request) and STALL)
    recipe = graft.recipe("scratch", checks=[{"name": "c", "run": f"{sleep} & cat /notes/3; wait"}])
    process = graft.start("check", lazy.name, "--recipe", recipe, env={"GRAFT_STALL_TIMEOUT": "10m"})
    eventually(lambda: any(map(lazy.is_for_span, lazy.proxy.requests)))
    eventually(lambda: is_running("^cat /notes/3$"))  # it splices, and so locks the pipe of its output
    process.send_signal(number)
    assert process.wait(timeout=60) == (130 if number == signal.SIGINT else -number)
    eventually(lambda: sleep.is_gone() and not servers_of(graft))


def test_names_are_answered_while_a_read_waits(graft, lazy):
    go_on = threading.Event()
    lazy.proxy.rules.append(lambda r: lazy.is_for_span(r) and not go_on.wait(60) and Reply(404))
    graft.run("run", "-d", "--rm", "--name", "c", lazy.name, "sleep", "1000")
    reader = graft.start("exec", "c", "cat", "/notes/3")
    eventually(lambda: any(map(lazy.is_for_span, lazy.proxy.requests)))
    assert graft.out("exec", "c", "stat", "-c", "%s", "/data/5") == str(6 << 20)
    go_on.set()
    assert reader.communicate()[0] == "note 3"
    graft.run("rm", "-f", "c")


def test_a_full_disk_only_makes_reads_slower(graft, lazy):
    graft.store.mkdir()
    with small_disk(graft.store):
        graft.run("run", "-d", "--rm", "--name", "c", lazy.name, "sh", "-c", "sleep 1000")
        reader = graft.start("exec", "-i", "c", "sh", "-c", "echo ready; read go; sha256sum < /data/2")
        assert reader.stdout.readline() == "ready\n"
        with full(graft.store):
            assert reader.communicate("\n")[0].split()[0] == checksum(2) and reader.returncode == 0
        assert not list(graft.store.glob("spans/*/*"))
        graft.run("rm", "-f", "c")


@pytest.fixture
def on_hub(lazy, upstream):
    hub = DockerHub(upstream)
    yield LazyImage(lazy.repository, hub)
    hub.close()


def test_signed_urls_are_reused_and_renewed_and_limits_obeyed(graft, on_hub):
    hub = on_hub.proxy
    is_late = lambda _: sum(map(on_hub.is_for_span, hub.storage.requests)) > 5  # noqa: E731
    hub.storage.rules += [
        Once(is_late, lambda _: Reply(403)),
        Once(is_late, lambda _: Reply(429, {"Retry-After": "1"})),
    ]
    assert graft.out("run", "--rm", on_hub.name, "sh", "-c", "cat /data/0 /data/1 /data/2 | wc -c") == str(18 << 20)
    assert 2 * sum(map(on_hub.is_for_span, hub.requests)) < sum(map(on_hub.is_for_span, hub.storage.requests))
    assert len(hub.seen("GET", "/manifests/")) == 2  # the image and its indexes, which count as pulls


@pytest.mark.parametrize("seed", range(rounds(2, 25)))
def test_passing_faults_change_no_byte(graft, on_hub, seed):
    graft.env["GRAFT_STALL_TIMEOUT"] = "1s"
    faults = Faults(on_hub.proxy.storage, seed, 0.15)
    check(graft, on_hub.name, {"run": "for n in 0 1 2 3 4 5; do sha256sum < /data/$n; done"})
    assert graft.log("c").split()[::2] == [checksum(number) for number in range(6)] and faults.done


def falsify(image, kind, change):
    """Shares the image's indexes again, with `change` made to the large layer's blob of this kind."""
    (tag,) = [name for name in image.repository.all_tags() if name.startswith("graft-index-2-")]
    manifest = image.repository.manifest(tag)
    blob = max((each for each in manifest["layers"] if kind in each["mediaType"]), key=lambda each: each["size"])
    changed = change(subprocess.check_output(["zstd", "-dc"], input=image.repository.blob(blob)))
    blob.update(image.repository.put_blob(blob["mediaType"], subprocess.check_output(["zstd", "-c"], input=changed)))
    image.repository.put_manifest(manifest, tag)


FIRST_CHECKPOINT = 14 + 4 * 75 + 2 + 4
SECOND_CHECKPOINT = FIRST_CHECKPOINT + 24 + 4 + 32


def flipped(position):
    return lambda index: index[:position] + bytes([index[position] ^ 1]) + index[position:][1:]


def test_a_false_checkpoint_stops_a_lazy_read_and_no_full_pull(graft, lazy):
    falsify(lazy, "seek", flipped(SECOND_CHECKPOINT))
    assert "could not be read" in graft.run("run", "--rm", lazy.name, "wc", "-l", "/data/0", status=125).stderr
    assert graft.out("run", "--rm", "--no-lazy", lazy.name, "sha256sum", "/data/0").split()[0] == checksum(0)
    assert "again without its checkpoints" in graft.last_stderr and has_tree(graft, lazy.repository)


def test_a_runner_picks_up_a_mended_index(graft, lazy):
    falsify(lazy, "seek", flipped(SECOND_CHECKPOINT))
    graft.run("run", "--rm", lazy.name, "wc", "-l", "/data/0", status=125)
    graft.run("index", lazy.repository.name, env={"GRAFT_HOME": str(graft.directory / "owner")})
    assert graft.out("run", "--rm", lazy.name, "sha256sum", "/data/0").split()[0] == checksum(0)
    assert not has_tree(graft, lazy.repository)


def test_a_layer_whose_windows_have_gone_is_unpacked(graft, lazy):
    graft.run("run", "--rm", lazy.name, "true")
    lazy.proxy.rules.append(lambda r: "Range" in r.headers and not lazy.is_for_layer(r) and Reply(404))
    assert graft.out("run", "--rm", lazy.name, "cat", "/notes/3") == "note 3" and has_tree(graft, lazy.repository)


def test_filling_in_finds_out_bytes_that_were_not_the_layers(graft, upstream, serve, base):
    """The index is true to a twin of the layer, which differs in one byte and is served for ranges."""
    twins = []
    for text in ("true", "fake"):
        layer = tar(file("note", text), file("pad", noise(0, 6 * MIB)))
        twins.append(repository := upstream.repository())
        shell = repository.put_blob(OCI["gzip"], base.blob(base.manifest()["layers"][0]))
        diff_ids = [base.config()["rootfs"]["diff_ids"][0], sha256(layer)]
        repository.put_layers([shell, repository.put_blob(OCI["plain"], layer)], diff_ids)
        graft.run("index", repository.name)
    image, twin = (LazyImage(each, serve(upstream)) for each in twins)
    end_of_states = SECOND_CHECKPOINT + 200
    other = subprocess.check_output(["zstd", "-dc", graft.store / "indexes/2" / twin.layer["digest"][7:] / "own"])
    falsify(
        image, "seek", lambda own: own[:FIRST_CHECKPOINT] + other[FIRST_CHECKPOINT:end_of_states] + own[end_of_states:]
    )
    from_twin = f"/v2/{twin.repository.path}/blobs/{twin.layer['digest']}"
    image.proxy.rules.append(
        lambda r: image.is_for_span(r) and image.proxy.default(dataclasses.replace(r, target=from_twin))
    )
    graft.use_empty_store()
    graft.run("run", "-d", "--name", "c", image.name, "sh", "-c", "cat /note; echo; sleep 1000")
    eventually(lambda: "does not fit the layer" in graft.start("exec", "c", "true").communicate()[1])
    assert graft.out("logs", "c") == "fake"
    graft.run("rm", "-f", "c")


def test_filling_in_finds_a_false_index_out(graft, lazy):
    falsify(lazy, "seek", flipped(-24))  # where the last note is
    graft.run("run", "-d", "--name", "c", lazy.name, "sleep", "1000")
    eventually(lambda: "does not fit the layer" in graft.start("exec", "c", "true").communicate()[1])
    graft.run("stop", "c")
    graft.run("start", "c")
    assert graft.out("exec", "c", "cat", "/notes/5") == "note 5"
    graft.run("rm", "-f", "c")
