"""The numbers that stand for tags, words and labels in the index."""

from hashlib import blake2b


def tag_number(tag: tuple[str, str]) -> int:
    """Tags are stored as hashes: short, and free of any sender's text."""
    data = ":".join(tag).encode("utf-8", "surrogatepass")
    return int.from_bytes(blake2b(data, digest_size=8).digest(), signed=True)
