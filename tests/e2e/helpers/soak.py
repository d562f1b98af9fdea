"""CI runs a few seeds of each test of reliability, and scripts/soak runs them all."""

import os

IS_SOAK = bool(os.environ.get("GRAFT_SOAK"))


def rounds(quick, full):
    return full if IS_SOAK else quick
