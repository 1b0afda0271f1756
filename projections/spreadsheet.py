"""Rows as CSV that a spreadsheet opens as text.

CSV is UTF-8 with a byte order mark. Text that a spreadsheet would run, round or turn into a date, such as `=1+1`,
`107505301260286111` or `DEC-12`, gets a leading `'`. For exact values, read the JSON.
"""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence

import orjson

Row = Mapping[str, object]

_FORMULA = r"\s*[=+\-@＝＋－＠]|[\t\r]"
_NUMBER = r"\s*[$(]?[\d.][\d\s.,/:e+%)-]*\Z"
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DATE = rf"\s*(?:{_MONTH}[ /-]?\d{{1,4}}|\d{{1,2}}[ /-]?{_MONTH}(?:[ /-]\d{{2,4}})?)\s*\Z"  # such as the ticket DEC-12
# What a spreadsheet would run, round or reformat.
_NOT_TEXT = re.compile(f"{_FORMULA}|{_NUMBER}|{_DATE}|(?:true|false)\\Z", re.IGNORECASE)


def cell(value: object) -> str:
    """Write any value of a row as text."""
    if value is None:
        return ""
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def _keep_as_text(value: object) -> str:
    text = cell(value).replace("\0", "\ufffd")
    return f"'{text}" if not isinstance(value, int | float) and _NOT_TEXT.match(text) else text


def as_csv(columns: Sequence[str], rows: Iterable[Row]) -> bytes:
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_ALL)
    writer.writerow(columns)
    writer.writerows([_keep_as_text(row.get(column)) for column in columns] for row in rows)
    return out.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles Chinese
