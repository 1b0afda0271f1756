"""The Merkle tree over the log. Each event's row holds the subtrees that it completed, so a proof is one query."""

from collections.abc import Iterable

from ...domain.errors import NotFound
from ...proofs.merkle import HASH_BYTES, Frontier, Node, consistency_path, cover, inclusion_path, root_of
from ..database.base import Reader, marks
from .format import Unreadable


def _read_hashes(reader: Reader, nodes: Iterable[Node]) -> dict[Node, bytes]:
    nodes = list(nodes)
    if not (ends := sorted({node.end for node in nodes})):
        return {}
    rows = dict(reader.query(f"SELECT position, nodes FROM causelog_events WHERE position IN ({marks(ends)})", ends))
    if len(rows) < len(ends):
        raise Unreadable("An event is missing from the log. Run `causelog verify` to find it.")
    return {node: rows[node.end][node.level * HASH_BYTES :][:HASH_BYTES] for node in nodes}


def _compute_roots(reader: Reader, ranges: list[tuple[int, int]]) -> list[bytes]:
    covers = [list(cover(start, end)) for start, end in ranges]
    hashes = _read_hashes(reader, (node for nodes in covers for node in nodes))
    return [root_of([hashes[node] for node in nodes]) for nodes in covers]


def read_frontier(reader: Reader, size: int) -> Frontier:
    return Frontier(size, list(_read_hashes(reader, cover(0, size)).values()))


def prove_inclusion(reader: Reader, position: int, size: int) -> list[bytes]:
    if not 1 <= position <= size:
        raise NotFound(f"Position {position} is not in the tree of size {size}. Ask again once a seal covers it.")
    return _compute_roots(reader, inclusion_path(position - 1, size))


def prove_consistency(reader: Reader, old: int, new: int) -> list[bytes]:
    if not 1 <= old <= new:
        raise NotFound(f"No proof leads from size {old} to size {new}. Give a first size from 1 to the second.")
    return _compute_roots(reader, consistency_path(old, new))
