"""Real programs that the tests start on loopback."""

import os
import shutil
import socket
import time

import pytest


def missing(reason):
    """Skip for want of a program, except in CI, where nothing may skip."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name, package):
    return shutil.which(name) or missing(f"{name} is not on PATH: install the package {package}")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=30):
    """Poll until `condition` gives something true, and return that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"{condition} stayed false for {seconds} s"
        time.sleep(0.05)
    return result
