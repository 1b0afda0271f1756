"""The built-in providers of evidence."""
