"""The Merkle tree of RFC 9162. Leaves count from 0."""

from collections.abc import Iterator, Sequence
from hashlib import sha256
from typing import NamedTuple

EMPTY_ROOT = sha256(b"").digest()
HASH_BYTES = len(EMPTY_ROOT)


class ProofError(Exception):
    """A proof, a signature or a seal does not hold."""


class Node(NamedTuple):
    """The perfect subtree of 2**level leaves whose last is leaf `end - 1`."""

    end: int
    level: int


def leaf_hash(data: bytes) -> bytes:
    return sha256(b"\x00" + data).digest()


def node_hash(left: bytes, right: bytes) -> bytes:
    return sha256(b"\x01" + left + right).digest()


def root_of(subtrees: Sequence[bytes]) -> bytes:
    """The root over the hashes of what `cover` lists."""
    if not subtrees:
        return EMPTY_ROOT
    root = subtrees[-1]
    for left in reversed(subtrees[:-1]):
        root = node_hash(left, root)
    return root


def cover(start: int, end: int) -> Iterator[Node]:
    """The perfect subtrees, largest first, that make up one subtree of the RFC's tree."""
    while start < end:
        level = (end - start).bit_length() - 1
        start += 1 << level
        yield Node(start, level)


class Frontier:
    """The right edge of a growing tree."""

    def __init__(self, size: int = 0, hashes: Sequence[bytes] = ()) -> None:
        self.size = size
        self._hashes = list(hashes)

    def append(self, data: bytes) -> bytes:
        """Adds a leaf. Gives the hashes of the subtrees that it completes, joined, from level 0 up."""
        nodes = top = leaf_hash(data)
        carries = self.size
        while carries & 1:
            top = node_hash(self._hashes.pop(), top)
            nodes += top
            carries >>= 1
        self._hashes.append(top)
        self.size += 1
        return nodes

    def ends_in(self, nodes: bytes) -> bool:
        """Whether `nodes` is what the last `append` gave."""
        return nodes.endswith(self._hashes[-1]) if self._hashes else not nodes

    @property
    def root(self) -> bytes:
        return root_of(self._hashes)


def _split(start: int, end: int) -> int:
    return start + (1 << (end - start - 1).bit_length() - 1)


def inclusion_path(index: int, size: int) -> list[tuple[int, int]]:
    """The ranges of leaves whose roots prove that leaf `index` is in the tree of `size`."""
    path, start, end = [], 0, size
    while end - start > 1:
        middle = _split(start, end)
        path.append((middle, end) if index < middle else (start, middle))
        start, end = (start, middle) if index < middle else (middle, end)
    return path[::-1]


def consistency_path(old: int, new: int) -> list[tuple[int, int]]:
    """The ranges of leaves whose roots prove that the tree of size `new` extends that of size `old`, from 1."""
    path, start, end = [], 0, new
    while end != old:
        middle = _split(start, end)
        path.append((middle, end) if old <= middle else (start, middle))
        start, end = (start, middle) if old <= middle else (middle, end)
    if start:
        path.append((start, end))
    return path[::-1]


def verify_inclusion(leaf: bytes, index: int, size: int, proof: Sequence[bytes], root: bytes) -> None:
    """`leaf` is the leaf's hash."""
    if not 0 <= index < size:
        raise ProofError(f"leaf {index} is not in a tree of size {size}")
    path = inclusion_path(index, size)
    if len(proof) != len(path) or len(leaf) != HASH_BYTES:
        raise ProofError("the inclusion proof has the wrong length")
    for (start, _), sibling in zip(path, proof, strict=True):
        leaf = node_hash(leaf, sibling) if start > index else node_hash(sibling, leaf)
    if leaf != root:
        raise ProofError("the inclusion proof leads to another root")


def verify_consistency(old: int, new: int, proof: Sequence[bytes], old_root: bytes, new_root: bytes) -> None:
    if not 0 < old <= new:
        raise ProofError(f"no proof leads from size {old} to size {new}")
    path = consistency_path(old, new)
    if len(proof) != len(path):
        raise ProofError("the consistency proof has the wrong length")
    before = after = old_root
    for (start, end), sibling in zip(path, proof, strict=True):
        if start >= old:
            after = node_hash(after, sibling)
        elif end == old:
            before = after = sibling
        else:
            before, after = node_hash(sibling, before), node_hash(sibling, after)
    if (before, after) != (old_root, new_root):
        raise ProofError("the newer tree does not extend the older one")
