"""Stored events: their format, and how they are read and appended."""
