"""Finds a name in a lower-case text: whole, in a usual short form, or spelled with other separators."""

import re
from collections.abc import Iterator

from .entities import HASH, POD
from .evidence.document import Extent

_PIECE = re.compile(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|\d++")
_MOST_PIECES = 8


def find_exactly(lower: str, name: str) -> Extent | None:
    """Find a name where it is no part of a longer one: `cart`, and not `redis-cart`."""
    if name not in lower:
        return None
    found = re.search(rf"{re.escape(name)}(?<![\w.-].{{{len(name)}}})(?![\w-]|\.\w)", lower)
    return found.span() if found else None


def find_token(lower: str, name: str, *, as_prefix: bool = False) -> Extent | None:
    """Find a lower-case name as a whole token, or up to a separator: `tikv-2` in `tikv-2.peer`, never in `tikv-21`."""
    if name not in lower:
        return None
    # The name comes first in the pattern, so that the search runs at the speed of a plain one.
    behind = rf"(?<![a-z\d].{{{len(name)}}})" if name[0].isascii() and name[0].isalnum() else ""
    if name[0].isdigit():
        behind = rf"(?:{behind}|(?<=\bv.{{{len(name)}}}))(?<!\d\..{{{len(name)}}})"
    ahead = "" if as_prefix or not name[-1].isascii() else r"(?![a-z\d])"
    found = re.search(re.escape(name) + behind + ahead, lower)
    return found.span() if found else None


def find_name(lower: str, name: str) -> Extent | None:
    """Find a name or a usual short form of it, either way."""
    name = name.strip().lower()
    if not name:
        return None
    is_digest = len(name) >= 8 and re.fullmatch(r"[\da-f]+", name) is not None and not name.isdigit()
    found = find_token(lower, name, as_prefix=is_digest)
    return found or next(filter(None, (_find_short(lower, form) for form in _shortened(name))), None)


def find_respelled(lower: str, name: str) -> Extent | None:
    """Find `max_pool_size` as `maxPoolSize`, `node-1` as `node1`, and a pod whose template's hash was left out."""
    pieces = [piece.lower() for piece in _PIECE.findall(name)]
    if not 1 < len(pieces) <= _MOST_PIECES or pieces[0].isdigit() or not all(piece in lower for piece in pieces):
        return None
    if (pod := POD.fullmatch(name)) and not pod["template"] and name.startswith(pieces[0]):
        pattern = rf"{re.escape(pod['group'])}-[a-z\d]{{8,10}}-{pod['suffix']}"
    elif any(piece.isdigit() for piece in pieces[:-1]):
        return None
    else:
        pattern = ("[_-]?" if pieces[-1].isdigit() else "[ _.-]?").join(pieces)
    first = len(pieces[0])
    found = re.search(rf"{pattern[:first]}(?<![a-z\d].{{{first}}}){pattern[first:]}(?![a-z\d]|[./]\d)", lower)
    return found.span() if found else None


def _shortened(name: str) -> Iterator[str]:
    host, _, port = name.partition(":")
    if port.isdigit():
        yield host
    first, dot, _ = host.partition(".")
    is_host = re.search(r"\.(?:svc|local|internal|peer)\b", host) or re.fullmatch(r"[a-z][a-z-]+-\d+", first)
    if dot and is_host:
        yield first
    if re.match(r"v\d+\.", name):
        yield name[1:]
    if HASH.fullmatch(name):
        yield from (name[:length] for length in (12, 10, 8, 7) if length < len(name))


def _find_short(lower: str, form: str) -> Extent | None:
    """A short form counts only where the evidence stops there too, or goes on with a domain."""
    found = find_token(lower, form)
    return None if found is None or re.match(r":\d", lower[found[1] : found[1] + 2]) else found
