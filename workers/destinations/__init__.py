"""Sending finished runs to destinations: what is due, and how each kind of destination is brought up to date."""
