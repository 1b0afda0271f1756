"""Wires the queue of diagnoses and the sweeper into the server."""

from .serving import Extension, Serving


def extension(serving: Serving) -> Extension:
    return Extension()
