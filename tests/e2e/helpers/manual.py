"""What the documentation says, so that tests can run its very text."""

import re

from helpers.graft import REPOSITORY

PAGES = [REPOSITORY / "README.md", REPOSITORY / "CONTRIBUTING.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (REPOSITORY / page).read_text(), re.M | re.S)


def block(page, having, language="sh"):
    (found,) = [text for text in blocks(page, language) if having in text]
    return found
