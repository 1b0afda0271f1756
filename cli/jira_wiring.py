"""Wires Jira into the server."""

from .serving import Extension, Serving


def extension(serving: Serving) -> Extension:
    return Extension()
