"""TiDB evidence: TopSQL and Slow Query, from the HTTP APIs or from saved files."""
