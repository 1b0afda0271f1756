"""PgBouncer in transaction mode, on loopback."""

import socket
import subprocess
from contextlib import contextmanager, suppress

from .servers import eventually, free_port, program

_SETTINGS = """
[databases]
* = host=127.0.0.1 port={server_port}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = trust
auth_file = {users}
pool_mode = transaction
default_pool_size = 2
"""


@contextmanager
def pooled(cluster, url):
    """Gives the URL that leads to the same database through a pool of two sessions."""
    port, users, settings = free_port(), cluster.folder / "users.txt", cluster.folder / "pgbouncer.ini"
    users.write_text('"postgres" ""\n')
    settings.write_text(_SETTINGS.format(server_port=cluster.port, port=port, users=users))
    with subprocess.Popen(
        [program("pgbouncer", "pgbouncer"), "--quiet", settings], user=cluster.user, cwd="/"
    ) as process:
        try:
            eventually(lambda: _listens(port))
            yield url.replace(f":{cluster.port}", f":{port}")
        finally:
            process.kill()


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
