"""Provenance and SBOMs, as oras, cosign and the formats' own validators see them."""

import hashlib
import json
import os
import subprocess

import pytest

from helpers import downloads
from helpers.archives import directory, file, symlink, tar, wheel
from helpers.git import commit
from helpers.graft import BINARY, digest_of
from helpers.manual import block
from helpers.nightly import PYTHON, PYTHON_CONFIG, SITE
from helpers.server import Reply

SLSA, SBOM = "application/vnd.in-toto+json", "application/vnd.cyclonedx+json"
VALIDATE = """
import json
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from google.protobuf.json_format import Parse, ParseDict
from in_toto_attestation.predicates.provenance.v1.provenance_pb2 import Provenance
from in_toto_attestation.v1 import resource_descriptor, statement, statement_pb2
from packageurl import PackageURL

text = open("provenance.json").read()
statement.Statement.copy_from_pb(Parse(text, statement_pb2.Statement())).validate()
for each in ParseDict(json.loads(text)["predicate"], Provenance()).build_definition.resolved_dependencies:
    resource_descriptor.ResourceDescriptor.copy_from_pb(each).validate()
text = open("sbom.json").read()
assert (error := JsonStrictValidator(SchemaVersion.V1_6).validate_str(text)) is None, error
for url in [each["purl"] for each in json.loads(text)["components"] if "purl" in each]:
    assert PackageURL.from_string(url).to_string() == url, url
"""
STATUS = """Package: libstdc++6
Status: install ok installed
Architecture: amd64
Source: gcc-12 (12.2)
Version: 1:12.2-1+u1
Description: a
 Package: b

Package: gone
Status: deinstall ok config-files
Version: 1


Package: tzdata
Status: hold ok installed
Architecture: all
Version: 2024a
"""


def project(site, name, version):
    return [
        file(f"{site}/{name}-{version}.dist-info/METADATA", f"Name: {name}\nVersion: {version}\n"),
        file(
            f"{site}/{name}-{version}.dist-info/RECORD",
            "".join(f"{name}-{version}.dist-info/{each},,\n" for each in ("RECORD", "METADATA")),
        ),
    ]


def documents(repository, digest):
    listed = repository.manifest("sha256-" + digest[7:])["manifests"] if repository.has("sha256-" + digest[7:]) else []
    found = [
        (each["artifactType"], json.loads(repository.blob(repository.manifest(each["digest"])["layers"][0])))
        for each in listed
        if each["artifactType"]
        not in ("application/vnd.graft.publication.v1+json", "application/vnd.graft.index.v2+json")
    ]
    assert len(dict(found)) == len(found)
    return dict(found)


@pytest.fixture(scope="module")
def ubuntu(make_base):
    return make_base(
        PYTHON,
        tar(
            file("var/lib/dpkg/status", STATUS),
            file("usr/lib/os-release", 'ID=ubuntu\nVERSION_ID="24.04"\n'),
            symlink("etc/os-release", "../usr/lib/os-release"),
            symlink("opt/env/lib64", "lib"),
            *project(SITE, "torch", "1"),
            *project(SITE, "Zope.Event", "5"),
            *project("usr/lib/python3/dist-packages", "zope_event", "5"),
            *project("old/site-packages", "deleted", "1"),
        ),
        tar(file(".wh.old"), directory("empty/site-packages")),
        config=PYTHON_CONFIG,
    )


@pytest.fixture
def tools(graft):
    """Runs shell text. The proxies lead nowhere, so that nothing can reach Sigstore."""
    prefix = downloads.SUPPLY_CHAIN.directory() / "usr"

    def run(script, **env):
        done = subprocess.run(
            ["bash", "-euo", "pipefail", "-c", script],
            cwd=graft.directory,
            capture_output=True,
            text=True,
            env={**graft.env, "PATH": f"{BINARY.parent}:{prefix}/bin:{os.environ['PATH']}", **env},
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_both_documents_are_valid_and_say_what_is_in_the_image(graft, ubuntu, target, github, s3, tools):
    head = commit(github.root / "team/source", {"a": ""})
    built = wheel(graft.directory, "torch", "2.9.0a0+git1", {})
    url = s3.put("tools.tar", tar(file("tool")))
    recipe = graft.recipe(
        ubuntu.name,
        {"wheel": built.name},
        {"git": {"url": f"http://me:hush@{github.web.host}/team/source", "to": "/src"}},
        {"unpack": {"from": url + "?signature=hush", "to": "/t"}},
        {"copy": {"from": built.name, "to": "/w"}},
        publish={"to": target.name, "tags": ["t"]},
    )
    image = graft.out("publish", recipe)
    listing = tools(
        block("docs/supply-chain.md", "oras discover"), IMAGE=image.replace("127.0.0.1", "localhost")
    )  # for plain HTTP
    assert SLSA in listing and SBOM in listing
    subprocess.run([downloads.VALIDATORS.directory() / "bin/python", "-c", VALIDATE], cwd=graft.directory, check=True)

    text = (graft.directory / "provenance.json").read_text()
    assert json.loads(text)["subject"] == [{"name": target.name, "digest": {"sha256": image[-64:]}}]
    assert "hush" not in text and str(graft.directory) not in text
    *sources, copied = json.loads(text)["predicate"]["buildDefinition"]["resolvedDependencies"]
    base = ubuntu.tags()["latest"]
    assert [(each.get("uri"), each["digest"]) for each in sources] == [
        (f"docker://{ubuntu.name}:latest@{base}", {"sha256": base[7:]}),
        (None, {"sha256": hashlib.sha256(built.read_bytes()).hexdigest()}),
        (f"git+http://{github.web.host}/team/source", {"gitCommit": head}),
        (url, {"sha256": hashlib.sha256(tar(file("tool"))).hexdigest()}),
    ]
    assert copied["name"] == "steps.4.copy"

    system, *packages = json.loads((graft.directory / "sbom.json").read_text())["components"]
    assert system == {"type": "operating-system", "name": "ubuntu", "version": "24.04"}
    assert [each["purl"] for each in packages] == [
        "pkg:deb/ubuntu/libstdc%2B%2B6@1:12.2-1%2Bu1?arch=amd64&distro=ubuntu-24.04&upstream=gcc-12",
        "pkg:deb/ubuntu/tzdata@2024a?arch=all&distro=ubuntu-24.04",
        "pkg:pypi/torch@2.9.0a0%2Bgit1",
        "pkg:pypi/zope-event@5",
    ]
    assert [len(each["evidence"]["occurrences"]) for each in packages[2:]] == [1, 2]


def test_the_sbom_agrees_with_pip_and_dpkg(graft, atom_dev, target, python_root):
    recipe = graft.recipe(atom_dev.name, {"uninstall": "amd-aiter"}, publish={"to": target.name, "tags": ["t"]})
    components = documents(target, digest_of(graft.run("publish", recipe, "--stage")))[SBOM]["components"]
    staged = json.loads((graft.directory / "graft-results/stage.json").read_text())["image"]
    assert {(each["name"], each["version"]) for each in components if "/opt/venv" in str(each.get("evidence"))} == {
        (each["name"], each["version"])
        for each in json.loads(graft.out("run", "--rm", staged, "pip", "list", "--format=json"))
    }
    assert {f"{each['name']} {each['version']}" for each in components if each["purl"].startswith("pkg:deb")} == set(
        subprocess.check_output(
            ["dpkg-query", f"--admindir={python_root}/var/lib/dpkg", "-Wf", "${Package} ${Version}\n"], text=True
        ).splitlines()
    )


def test_cosign_signs_the_printed_digest(graft, base, target, tools):
    graft.write(
        "nightly.yaml",
        (
            graft.directory
            / graft.recipe(base.name, {"remove": "/etc/base"}, publish={"to": target.name, "tags": ["t"]})
        ).read_text(),
    )
    verified = tools("cosign generate-key-pair\n" + block("docs/supply-chain.md", "cosign sign"), COSIGN_PASSWORD="")
    assert target.tags()["t"] in verified


def test_a_refusal_is_a_warning_and_the_next_run_adds_what_is_missing_without_a_layer(
    graft, ubuntu, upstream, hub, target, serve
):
    source, proxy = serve(upstream), serve(hub)
    recipe = graft.recipe(
        source.name(ubuntu), {"uninstall": "torch"}, publish={"to": proxy.name(target), "tags": ["t"]}
    )
    digest = digest_of(graft.run("publish", recipe, "--no-attest"))
    assert documents(target, digest) == {}
    proxy.rules.append(lambda request: request.method == "PUT" and SBOM.encode() in request.body and Reply(400))
    assert "warning: cannot attach the SBOM" in graft.run("publish", recipe).stderr
    assert list(documents(target, digest)) == [SLSA]

    proxy.rules.clear()
    source.requests.clear()
    graft.use_empty_store()
    assert "have no indexes" in graft.run("publish", recipe, "--no-share-index").stderr
    graft.run("publish", recipe)
    assert [each["name"] for each in documents(target, digest)[SBOM]["components"]][-2:] == ["tzdata", "zope-event"]
    assert not any(server.seen("GET", layer) for layer in target.layer_digests("t") for server in (source, proxy))
    graft.run("publish", recipe, "--rebuild")
    assert len(documents(target, digest)) == 2


def test_no_base_is_downloaded_for_an_sbom_alone(graft, make_base, upstream, serve):
    base, proxy = make_base(tar(file("only here"))), serve(upstream)
    result = graft.run(
        "publish", graft.recipe(proxy.name(base), config={"user": "1"}, publish={"to": proxy.name(base), "tags": ["t"]})
    )
    assert "have no indexes" in result.stderr and list(documents(base, digest_of(result))) == [SLSA]
    assert not any(proxy.seen("GET", layer) for layer in base.layer_digests())
