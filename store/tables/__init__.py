"""The schema, and the tables beside the log."""
