"""The two databases, behind one interface."""

from .base import Database


def connect(db: str, create: bool = True) -> Database:
    """`db` is a SQLite path or a PostgreSQL URL. Each driver loads only when it is needed."""
    if db.startswith(("postgresql://", "postgres://")):
        from .postgres import Postgres

        return Postgres(db)
    from .sqlite import Sqlite

    return Sqlite(db, create)
