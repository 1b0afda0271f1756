"""Wires the web console into the server."""

from ..api.console.sign_in import one_time_link
from ..api.console.site import routers
from .serving import Extension, Serving


def extension(serving: Serving) -> Extension:
    token = serving.demo_token and serving.services.tokens.authenticate(serving.demo_token)
    if not token:
        return Extension(routers())
    link = serving.url + one_time_link(serving.services, token)
    return Extension(routers(), notices=[f"Open the console (this link signs in once): {link}"])
