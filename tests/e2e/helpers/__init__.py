import pytest

pytest.register_assert_rewrite("helpers.graft", "helpers.judge", "helpers.nightly", "helpers.trap")
