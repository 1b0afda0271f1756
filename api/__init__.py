"""The HTTP API."""

from .transport.paths import register_convertors

register_convertors()  # before any module declares a route
