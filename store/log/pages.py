"""The large bodies of one subject, read a page at a time when they are asked for."""

from ...domain.errors import Erased
from ...domain.run.events import Event
from ..database.base import Reader
from .erased import BODY
from .format import decode_body

_PAGE_BYTES = 2**20


class BodyPages:
    """Keeps only the page that was read last, so a pass over a run of any size takes little memory."""

    def __init__(self, reader: Reader, subject: str) -> None:
        self._reader = reader
        self._subject = subject
        self._pages: list[list[int]] = []
        self._page_of: dict[int, list[int]] = {}
        self._room = 0
        self._bodies: dict[int, bytes] = {}
        self._decoded: dict[int, Event] = {}

    def add(self, number: int, size: int) -> None:
        """Notes that the body of the subject's event of this number was left out."""
        if size > self._room:
            self._pages.append([])
            self._room = _PAGE_BYTES
        self._room -= size
        self._pages[-1].append(number)
        self._page_of[number] = self._pages[-1]

    def load(self, number: int, topic: str) -> Event:
        if number not in self._bodies:
            self._turn_to(self._page_of[number])
        if number not in self._decoded:
            if not (body := self._bodies.get(number)):
                raise Erased("This run was erased while it was being read.")
            self._decoded[number] = decode_body(topic, body)
        return self._decoded[number]

    def _turn_to(self, page: list[int]) -> None:
        self._bodies, self._decoded = {}, {}  # first, so that two pages are never held
        sql = f"SELECT number, {BODY} FROM causelog_events WHERE subject = ? AND number BETWEEN ? AND ?"
        self._bodies = dict(self._reader.query(sql, [self._subject, min(page), max(page)]))
