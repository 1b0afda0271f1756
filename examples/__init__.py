"""Synthetic examples that ship with the package."""
