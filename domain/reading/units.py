"""Units as people and programs write them, and what each may mean."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

Dimension = Literal["bytes", "seconds", "cores", "ratio", "count", "factor"]


class Unit(NamedTuple):
    dimension: Dimension
    size: float  # in bytes, seconds, cores or ones


# A spelling may mean several units: `m` is minutes or millicores, and `MB` is 10^6 or 2^20 bytes.
Units = tuple[Unit, ...]

SECONDS = Unit("seconds", 1)
BASE_UNITS: Units = (Unit("bytes", 1), SECONDS, Unit("cores", 1), Unit("ratio", 1), Unit("count", 1))

_SPELLINGS: list[tuple[Dimension, float, str]] = [
    ("seconds", 1e-9, "ns nanos nanosecond nanoseconds"),
    ("seconds", 1e-6, "us µs μs usec micros microsecond microseconds 微秒"),
    ("seconds", 1e-3, "ms msec msecs millis millisecond milliseconds millisekunden millisecondes 毫秒 ミリ秒 мс"),
    ("seconds", 1, "s sec secs second seconds sekunde sekunden seconde secondes segundo segundos 秒 초 с сек секунд"),
    ("seconds", 60, "m min mins minute minutes minuten minuto minutos minuti 分钟 分鐘 分間 분 мин минут минуты"),
    ("seconds", 3600, "h hr hrs hour hours stunde stunden heure heures hora horas 小时 小時 時間 시간 ч часа часов"),
    ("seconds", 86400, "d day days tage tagen jour jours día días dias 天 日間 дня дней"),
    ("seconds", 604800, "week weeks"),
    ("bytes", 1, "b byte bytes 字节 байт"),
    ("cores", 1, "core cores cpu cpus vcpu vcpus kerne cœurs núcleos 核 个核 コア ядер ядра"),
    ("cores", 1e-3, "m millicore millicores mcpu mcores"),
    ("cores", 1e-9, "n nanocores"),
    ("ratio", 0.01, "% ％ percent percentage pp pct prozent"),
    ("count", 1e3, "k thousand"),
    ("count", 1e4, "万"),
    ("count", 1e6, "M million"),
    ("count", 1e8, "亿"),
    ("count", 1e9, "B billion"),
    ("factor", 1, "x × fold 倍"),
    ("bytes", 1, "B"),
]
_BYTE_PREFIXES = {
    "k kb kilobyte kilobytes ko кб": "ki kib",
    "M mb megabyte megabytes Mo мб": "mi mib mio миб",
    "g gb gigabyte gigabytes Go гб": "gi gib gio гиб",
    "T tb terabyte terabytes тб": "ti tib",
}


def _table() -> dict[str, Units]:
    rows = list(_SPELLINGS)
    for power, (loose, binary) in enumerate(_BYTE_PREFIXES.items(), 1):
        rows.append(("bytes", 1000**power, loose))
        rows.append(("bytes", 1024**power, f"{loose} {binary}"))
    table: dict[str, Units] = {}
    for dimension, size, spellings in rows:
        for spelling in spellings.split():
            table[spelling] = (*table.get(spelling, ()), Unit(dimension, size))
    return table


_UNITS = _table()
# Chinese, Japanese and Korean set no space after a unit, so theirs are listed. Any other is a whole word.
_UNSPACED = "|".join(sorted((one for one in _UNITS if one[0] > "\u2fff"), key=len, reverse=True))
UNIT_WORD = rf"(?:[%×]|{_UNSPACED}|[A-Za-zµμíúœА-я]{{1,14}}+)"

COMPOUND_DURATION = r"(?:\d{1,4}+(?:d|h|m(?!s)) ?){1,3}\d{1,4}+(?:\.\d{1,9}+)?[hms](?![A-Za-z\d])"
_DURATION_PART = re.compile(r"([\d.]+)([dhms])")
_KEY_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|%")
_SUGGESTED_BY_KEY = {"ratio": Unit("ratio", 1), "fraction": Unit("ratio", 1), "share": Unit("ratio", 1)}


@lru_cache(maxsize=1024)
def units_of(spelling: str | None) -> Units:
    """What a word after a number may mean. Nothing if it is no unit."""
    word = (spelling or "").strip()
    return _UNITS.get(word) or _UNITS.get(word.lower(), ())


@lru_cache(maxsize=1024)
def units_of_key(key: str) -> Units:
    """The unit that a key or a column names at its end, as `timeout_ms`, `cpuMs` and `MEMORY(bytes)` do."""
    words = _KEY_WORD.findall(key.replace("MiB", "Mib").replace("GiB", "Gib").replace("KiB", "Kib"))
    words = [word.lower() for word in words if word.lower() not in ("total", "sum")]
    if not words or words[-1] in ("min", "cpu", "m", "n", "k", "x", "b", "d", "g", "h"):  # too often something else
        return ()
    if suggested := _SUGGESTED_BY_KEY.get(words[-1]):
        return (suggested,)
    return units_of(words[-1])


def parse_duration(text: str) -> tuple[float, float]:
    """Give the seconds of a duration such as `2m30s`, and the size of its last part."""
    parts = [(float(number), _UNITS[unit][0].size) for number, unit in _DURATION_PART.findall(text)]
    return sum(number * size for number, size in parts), parts[-1][1]


def write_amount(value: float, unit: Unit | None) -> str:
    """Write a measurement for people."""
    if unit is None:
        return f"{value:.6g}"
    base = value * unit.size
    if unit.dimension == "bytes":
        for name, size in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
            if abs(base) >= size:
                return f"{base / size:.4g} {name}"
    if unit.dimension == "ratio":
        return f"{base * 100:.4g}%"
    return f"{base:.4g} {unit.dimension}"
