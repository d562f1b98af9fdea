"""Each kind of file means the same, however an editor or a shell has saved it."""

import codecs
import json

import pytest

from helpers import nights

FORMS = {
    "byte-order mark": lambda text: codecs.BOM_UTF8 + text.encode(),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "UTF-16 LE": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "trailing space": lambda text: text.replace("\n", "  \t\n").encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}
REFUSED_FORMS = {
    "UTF-16 with no byte-order mark": lambda text: text.encode("utf-16-le"),
    "lines end in CR alone": lambda text: text.replace("\n", "\r").encode(),
}
RECIPE = (
    "graft: 1\nbase: scratch\nsteps:\n  - symlink:\n      path: /café\n"
    "      target: a\nchecks:\n  - name: c\n    run: echo 7\n"
    "    metrics:\n      - {name: m, pattern: '(7)'}\n"
)


def indented(text):
    return json.dumps(json.loads(text), indent=1, ensure_ascii=False) + "\n"


@pytest.fixture
def kinds(graft, base):
    """For each kind: what makes the file, and the command that reads it."""

    def report():
        graft.write("night.xml", nights.suite(nights.bench("café", 1.5)).replace("><", ">\n<") + "\n")
        graft.run("report", "night.xml", "--history", "history.json", "--record", "--date", nights.days_ago(1))

    def check():
        graft.run("publish", "r.yaml", "--stage")
        graft.run("check", "graft-results/stage.json", "--here")

    graft.write("r.yaml", RECIPE)
    graft.write("m.yaml", RECIPE + "    matrix: {from: models.json}\n")
    graft.write(
        "context/Dockerfile",
        "# a comment\nFROM scratch\nCOPY . \\\n  /café\nENV A=b \\\n  C=d\nLABEL old form\nCMD a b\n",
    )
    graft.write("context/.dockerignore", "*\n!kept\n")
    graft.write("context/kept", "")
    on_day = ["--json", "--date", nights.days_ago(0)]
    return {
        "r.yaml": (lambda: None, ["build", "r.yaml"]),
        "a.lock": (lambda: graft.run("resolve", "r.yaml", "-o", "a.lock"), ["build", "r.yaml", "--lock", "a.lock"]),
        "models.json": (
            lambda: graft.write("models.json", indented('[{"model_name": "café", "extraArgs": "-tp 8"}]')),
            ["matrix", "m.yaml"],
        ),
        "env": (
            lambda: graft.write("env", "A=café\n# a comment\nB=c d\n"),
            ["run", "--rm", "--env-file", "env", base.name, "sh", "-c", 'echo "$A|$B|"'],
        ),
        "context/Dockerfile": (lambda: None, ["build", "context"]),
        "context/.dockerignore": (lambda: None, ["build", "context"]),
        "graft-results/stage.json": (check, ["promote", "graft-results/stage.json", "graft-results/result.json"]),
        "graft-results/result.json": (check, ["report", "graft-results/result.json", *on_day]),
        "atom.json": (
            lambda: graft.write("atom.json", indented(nights.atom_result())),
            ["report", "atom.json", *on_day],
        ),
        "night.xml": (report, ["report", "night.xml", *on_day]),
        "history.json": (report, ["report", "night.xml", "--history", "history.json", *on_day]),
    }


@pytest.mark.parametrize(
    "name",
    [
        "r.yaml",
        "a.lock",
        "models.json",
        "env",
        "context/Dockerfile",
        "context/.dockerignore",
        "graft-results/stage.json",
        "graft-results/result.json",
        "atom.json",
        "night.xml",
        "history.json",
    ],
)
def test_a_file_gives_the_same_result_or_is_refused_by_name(graft, kinds, name):
    make, arguments = kinds[name]
    make()
    text = (graft.directory / name).read_text()
    expected = graft.out(*arguments)
    assert expected
    for form, save in FORMS.items():
        graft.write(name, save(text))
        assert graft.out(*arguments) == expected, form
    for saying, save in REFUSED_FORMS.items():
        graft.write(name, save(text))
        if name == "night.xml":  # XML's own rules cover both forms
            assert graft.out(*arguments) == expected, saying
        else:
            # To `report`, a result that it cannot read is a failure of the night.
            refused = graft.run(
                *arguments, status={"env": 125, "graft-results/result.json": 3, "atom.json": 3}.get(name, 2)
            )
            assert saying in refused.stdout + refused.stderr
