"""How events are kept: the databases, the log, its tables and the writer."""
