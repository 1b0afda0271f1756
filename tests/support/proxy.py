"""A TCP proxy on loopback that can lose what passes through it."""

import socket
import threading
from contextlib import suppress


class Proxy:
    """`rule(data)` sees each chunk that a client sends, and may name a fault:

    "before" cuts the connection instead of passing the chunk on. "after" passes it on, and cuts when the reply comes.
    "hang" swallows it, and leaves the connection open.
    """

    def __init__(self, target, rule=lambda data: None):
        self.target = target
        self.rule = rule
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._open = set()
        threading.Thread(target=self._accept, daemon=True).start()

    def through(self, url):
        """The URL that leads to the same place by way of this proxy."""
        return url.replace(f":{self.target}", f":{self.port}")

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, client):
        with suppress(OSError), client, socket.create_connection(("127.0.0.1", self.target)) as server:
            self._open.add(client)
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            lose_reply = threading.Event()
            replies = threading.Thread(target=_pass_replies, args=(server, client, lose_reply), daemon=True)
            replies.start()
            with suppress(OSError):
                while (data := client.recv(2**16)) and (fault := self.rule(data)) != "before":
                    if fault == "after":
                        lose_reply.set()
                    if fault != "hang":
                        server.sendall(data)
            _cut(client, server)
            replies.join()
        self._open.discard(client)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _cut(self._listener, *list(self._open))
        self._listener.close()


def _pass_replies(server, client, lose_reply):
    with suppress(OSError):
        while (data := server.recv(2**16)) and not lose_reply.is_set():
            client.sendall(data)
    _cut(client, server)


def _cut(*ends):
    for end in ends:
        with suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
