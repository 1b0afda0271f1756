"""One TiDB instance goes by several names: Prometheus knows a pod or a status port, and TiDB an address."""

from collections.abc import Iterable

from ...base import TerminalError

_TIKV_STATUS_PORT_OFFSET = 20  # 20180 beside 20160


def is_named(address: str, asked: str) -> bool:
    """Whether `asked` is this address, its host, its pod, or the same TiKV at its status port."""
    (host, port), (asked_host, asked_port) = _split(address), _split(asked)
    is_pod = "." not in asked_host and not asked_host.isdigit() and host.startswith(f"{asked_host}.")
    same_port = not port or not asked_port or asked_port in (port, port + _TIKV_STATUS_PORT_OFFSET)
    return (host == asked_host or is_pod) and same_port


def resolve(asked: str, addresses: Iterable[str]) -> str:
    """The one address that `asked` names. A guess among several would blame the wrong instance."""
    known = sorted(set(addresses))
    found = [asked] if asked in known else [address for address in known if is_named(address, asked)]
    if len(found) != 1:
        trouble = "names several instances" if found else "is no instance with TopSQL data in this range"
        raise TerminalError("provider_bad_request", f"{asked} {trouble}. Known: {', '.join(known[:20]) or 'none'}.")
    return found[0]


def _split(address: str) -> tuple[str, int]:
    host, colon, port = address.strip().lower().rpartition(":")
    return (host, int(port)) if colon and port.isdecimal() else (host + colon + port, 0)
