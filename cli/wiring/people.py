"""People's own sign-in, from the `[oidc]` table."""

import os

from ...providers.oidc.client import IdentityProvider
from ...providers.options import Setup
from .settings import Settings


def build_identity_provider(settings: Settings) -> IdentityProvider | None:
    if table := settings.table("oidc"):
        return IdentityProvider(Setup(f"{settings.config_file} [oidc]", table, settings.config_folder, os.environ))
    return None
