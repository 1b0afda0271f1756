"""Ids in paths. They may hold any text, slashes too."""

from urllib.parse import unquote, unquote_to_bytes

from starlette.convertors import Convertor, register_url_convertor


class _Id(Convertor[str]):
    """`{run:id}` is one percent-encoded segment, and `{run:rest}` is all that is left of the path."""

    def __init__(self, regex: str) -> None:
        self.regex = regex  # pyright: ignore[reportAttributeAccessIssue]

    def convert(self, value: str) -> str:
        return unquote(value)

    def to_string(self, value: str) -> str:
        return _escape(value)


def register_convertors() -> None:
    register_url_convertor("id", _Id("[^/]+"))
    register_url_convertor("rest", _Id("(?s:.+)"))


def _escape(segment: str) -> str:
    return segment.replace("%", "%25").replace("/", "%2F")


def routable(raw_path: bytes) -> str:
    """Decode a path, but for the slashes inside a segment, which the server would have turned into separators."""
    return "/".join(_escape(unquote_to_bytes(part).decode("utf-8", "replace")) for part in raw_path.split(b"/"))
