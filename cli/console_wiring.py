"""Wires the web console into the server."""

from .serving import Extension, Serving


def extension(serving: Serving) -> Extension:
    return Extension()
