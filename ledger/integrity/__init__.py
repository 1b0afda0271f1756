"""Seals, keys and bundles, and the checks of them."""
