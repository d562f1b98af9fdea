"""The fixture of the tests about the morning after a night."""

import pytest

from helpers.mornings import Project


@pytest.fixture
def project(graft, serve, upstream, target):
    return Project(graft, serve(), upstream.repository(), target)
