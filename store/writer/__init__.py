"""The one way to append to the log."""
