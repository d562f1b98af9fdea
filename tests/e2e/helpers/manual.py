"""What the documentation says, so that tests can run its very text."""

import re

import yaml

from helpers.graft import REPOSITORY

PAGES = [REPOSITORY / "README.md", REPOSITORY / "CONTRIBUTING.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (REPOSITORY / page).read_text(), re.M | re.S)


def block(page, having, language="sh"):
    (found,) = [text for text in blocks(page, language) if having in text]
    return found


def whole_recipe(text, loader=yaml.BaseLoader):
    """Puts around an excerpt what it leaves out."""
    excerpt = yaml.load(text, loader)
    if isinstance(excerpt, list):
        excerpt = {"steps": excerpt}
    elif "graft" in excerpt:
        return excerpt
    elif text.startswith(("base: {image", "tools: ")):
        excerpt = {"inputs": excerpt}
    checks = [
        {"name": "accuracy", "matrix": [{"model_name": "gpt-oss-120b"}], "run": "true"},
        {"name": "unit", "run": "true", "junit": "j.xml"},
    ]
    return {
        "graft": "1",
        "base": "scratch",
        "params": dict.fromkeys(re.findall(r"params\.(\w+)", text), "x"),
        "inputs": {"atom": {"git": {"url": "http://127.0.0.1:1/atom"}}},
        "checks": checks,
        **excerpt,
    }


def all_recipes(loader=yaml.BaseLoader):
    texts = [text for page in PAGES for text in blocks(page, "yaml") if "uses:" not in text]
    files = [*REPOSITORY.glob("examples/**/*.yaml"), *REPOSITORY.glob("recipes/*.yaml")]
    return [whole_recipe(text, loader) for text in [*texts, *(path.read_text() for path in files)]]
