"""Installing, as docs/install.md says, on systems that have never seen a checkout."""

import os
import re
import shutil
import subprocess

import pytest

from helpers import downloads
from helpers.archives import shell_layer
from helpers.cache import CACHE
from helpers.git import git
from helpers.graft import BINARY, REPOSITORY
from helpers.lazy import has_tree, large_layer
from helpers.machine import NOBODY
from helpers.manual import block
from helpers.nightly import Nightly
from helpers.program import listed_commands
from helpers.systems import PATH, System, package

DEBIAN = {"bookworm": downloads.BOOKWORM, "trixie": downloads.TRIXIE}
# Tars of any other systems to try, such as Ubuntu's, with git and runc installed.
OTHER_SYSTEMS = os.environ.get("GRAFT_TEST_SYSTEMS", "").split()


def fresh(name, tmp_path):
    system = System(DEBIAN[name].tar() if name in DEBIAN else name, tmp_path / "system")
    for pattern in ("*.deb", "*.tar.gz"):
        shutil.copy(package(pattern), system.root / "root")
    return system


def assert_works(system, prefix, tmp_path, upstream, hub):
    for name in (
        "bin/graft-smoke",
        "share/graft/recipes/pytorch-nightly.yaml",
        "share/graft/recipes/files/resnet50.py",
        "share/bash-completion/completions/graft",
        "share/zsh/*/_graft",
        "share/man/man1/graft.1*",
    ):
        assert list((system.root / prefix).glob(name)), name
    assert os.access(system.root / prefix / "share/doc/graft/examples/slurm/submit", os.X_OK)
    assert "Usage" in system.run("graft-smoke --help") and "atom-source" in system.run("graft recipes")
    for user in (0, NOBODY):
        with Nightly(tmp_path / f"user{user}", upstream, hub) as night:
            night.start_afresh()
            os.chown(night.graft.directory, user, user)
            system.share(night.graft.directory)
            night.graft.program = [*system.enter(user, night.graft.directory), "graft"]
            night.graft.env["PATH"] = PATH
            night.assert_tagged(night.publish())
            assert night.graft.log("c").startswith(night.pytorch.head) and night.graft.store.stat().st_uid == user
            if user == 0:
                assert_publishes_lazily(night.graft, upstream.repository(), hub.repository())


def assert_publishes_lazily(graft, base, target):
    base.put_image([shell_layer(), large_layer()])
    graft.run("index", base.name)
    graft.use_empty_store()
    checks = [{"name": "c", "run": "cat /link"}]
    step = {"symlink": {"path": "/link", "target": "/notes/3"}}
    graft.run("publish", graft.recipe(base.name, step, checks=checks, publish={"to": target.name, "tags": ["t"]}))
    assert graft.results()["checks"][0]["lazy"] and graft.log("c") == "note 3" and list(target.tags()) == ["t"]
    assert not has_tree(graft, base)


@pytest.mark.parametrize("name", [*DEBIAN, *OTHER_SYSTEMS])
@pytest.mark.parametrize("kind, prefix", [(".deb", "usr"), (".tar.gz", "usr/local")])
def test_a_package_runs_the_main_job(name, kind, prefix, tmp_path, upstream, hub):
    system = fresh(name, tmp_path)
    system.run(block("docs/install.md", kind))
    assert_works(system, prefix, tmp_path, upstream, hub)


def test_the_deb_enables_its_profile_where_apparmor_can_read_it(tmp_path):
    system = System(downloads.TRIXIE_WITH_APPARMOR.tar(), tmp_path / "system")
    shutil.copy(package("*.deb"), system.root / "root")
    profile = system.root / "etc/apparmor.d/graft"
    system.run("rm /usr/bin/aa-enabled")  # so that nothing is loaded into this machine's kernel
    system.run("dpkg -i *.deb")
    assert (
        system.run(
            "apparmor_parser --skip-kernel-load --skip-cache /etc/apparmor.d/graft; "
            "apparmor_parser --names /etc/apparmor.d/graft"
        )
        == "graft\n"
    )
    system.run("dpkg -r graft")
    assert not profile.is_symlink()
    system.run("rm /etc/apparmor.d/abi/4.0; dpkg -i *.deb")
    assert not profile.is_symlink()


def unpack_tarball(directory):
    subprocess.run(["tar", "-C", directory, "--strip-components=1", "-xf", package("*.tar.gz")], check=True)


def test_the_tarball_runs_on_the_oldest_libraries_that_it_serves(tmp_path, graft, base, target):
    unpack_tarball(tmp_path)
    old = downloads.OLDEST_LIBRARIES.directory()
    glibc = next(old.glob("*/sysroot/lib64"))
    loader = [next(glibc.glob("ld-linux*")), "--inhibit-cache", "--library-path", f"{glibc}:{old}/lib"]
    loaded = re.findall(r"=> (\S+)", subprocess.check_output([*loader, "--list", tmp_path / "bin/graft"], text=True))
    assert loaded and all(path.startswith((str(old), str(tmp_path), "/lib64/ld-")) for path in loaded), loaded
    graft.program = [*loader, tmp_path / "bin/graft"]
    graft.run(
        "publish",
        graft.recipe(base.name, {"symlink": {"path": "/a", "target": "b"}}, publish={"to": target.name, "tags": ["t"]}),
        env={"LD_BIND_NOW": "1"},
    )
    assert list(target.tags()) == ["t"]


def test_the_tarball_asks_for_no_newer_symbol_and_has_its_licences(tmp_path):
    unpack_tarball(tmp_path)
    needs = subprocess.check_output(["objdump", "-p", tmp_path / "bin/graft", *tmp_path.glob("lib/graft/*")], text=True)
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", needs))) <= 34
    assert set(re.findall(r"OPENSSL_3\S+", needs)) == {"OPENSSL_3.0.0"}
    assert len(list(tmp_path.glob("share/doc/graft/bundled/curl_*.copyright"))) == 1


def test_the_version_names_the_commit(graft):
    assert re.fullmatch(
        rf"graft \d+\.\d+\.\d+ \(commit {git(REPOSITORY, '-c', 'safe.directory=*', 'rev-parse', 'HEAD')}(-dirty)?\)",
        graft.out("--version"),
    )


def test_the_man_page_has_every_command_and_flag(graft):
    shown = subprocess.run(
        ["groff", "-man", "-Tascii", "-ww", "-rHY=0", "-P-cbou", BINARY.parent / "graft.1"],
        capture_output=True,
        text=True,
    )
    assert shown.stderr == ""
    sections = dict(re.findall(r"^   graft ([a-z ]+)\n(.*?)(?=^ {0,3}\S)", shown.stdout, re.M | re.S))
    assert {"publish", "run", "image", "volume ls"} <= set(sections) and "image ls" not in sections

    def check(*command):
        help = graft.out(*command, "--help")
        members = listed_commands(help)
        for member in members:
            check(*command, member)
        # A command with several names is described under one of them, which its summary identifies.
        if not members:
            summary = "".join(help.splitlines()[0].split())
            (section,) = [text for text in sections.values() if "".join(text.split()).startswith(summary + "graft")]
            flags = re.findall(r"^  (-\S+)", help, re.M)
            assert flags and all(flag in section for flag in flags), section

    check()


BASH = (
    'source "$0/completion.bash"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _graft; printf "%s\\n" "${COMPREPLY[@]}"'
)
ZSH = r"""
zmodload zsh/zpty; mkdir functions; cp $0/completion.zsh functions/_graft
print 'fpath=(functions $fpath); autoload compinit; compinit -uD' >.zshrc
print 'preexec() { print -r -- "<${${=1}[-1]}>"; exit }' >>.zshrc
export ZDOTDIR=$PWD; zpty shell zsh --no-globalrcs -i
zpty -w shell "$*"$'\t'
zpty -r shell line '*<*>*'
print -r -- ${${line##*<}%%>*}"""


@pytest.mark.parametrize("shell, script", [("bash", BASH), ("zsh", ZSH)], ids=["bash", "zsh"])
@pytest.mark.parametrize(
    "typed, completed",
    [
        ("publ", "publish"),
        ("publish pyt", "pytorch-nightly"),
        ("publish mi", "mine.yaml"),
        ("publish --sta", "--stage"),
        ("run --shm", "--shm-size"),
        ("volu", "volume"),
        ("doc", "doctor"),
        ("help tri", "triage"),
        ("image pru", "prune"),
        ("system prune --vol", "--volumes"),
        ("volume rm ca", "cache"),
        ("image rm be", "best:1"),
    ],
)
def test_completion(graft, shell, script, typed, completed):
    graft.write("mine.yaml", "")
    graft.run("volume", "create", "cache")
    graft.run("build", graft.recipe("scratch", {"copy": {"from": "mine.yaml", "to": "/a"}}), "-t", "best:1")
    graft.program, graft.env["PATH"] = [shell, "-c", script, REPOSITORY / "packaging"], f"{BINARY.parent}:{PATH}"
    assert graft.out("graft", *typed.split(), timeout=30) == completed


@pytest.mark.installation
def test_from_a_clone_on_a_system_with_only_git(tmp_path, upstream, hub):
    """It shares this machine's compiler cache, downloads and authorities, which saves much of its time."""
    system = System(downloads.BOOKWORM_WITH_ONLY_GIT.tar(), tmp_path / "system")
    git(tmp_path, "-c", "safe.directory=*", "clone", "--quiet", "--bare", REPOSITORY, system.root / "srv/graft.git")
    system.share(CACHE.parent.parent, "/root/.cache")
    shutil.copytree(
        "/usr/local/share/ca-certificates", system.root / "usr/local/share/ca-certificates", dirs_exist_ok=True
    )
    env = {name: value for name, value in os.environ.items() if name in ("GRAFT_WERROR", "GRAFT_BATCH")}
    system.run("update-ca-certificates; git clone file:///srv/graft.git")
    print(system.run(f"cd graft\n{block('README.md', 'scripts/demo')}", **env))
    system.run(
        "graft/packaging/action/install; /usr/bin/graft --version; dpkg -r graft",
        INPUT_PACKAGE="",
        RUNNER_TEMP="/tmp",
        **env,
    )
    system.run(f"cd graft\n{block('docs/install.md', 'cmake --install')}\ncd; rm -r graft", **env)
    assert_works(system, "usr/local", tmp_path, upstream, hub)
