"""Folds from events to what readers ask for. No I/O."""
