"""The durable queue of diagnoses that wait for a runner."""

QUEUE_TABLES: tuple[str, ...] = ()
