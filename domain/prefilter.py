"""A quick test before slow patterns. Python's `re` tries each alternative at each position; this does not."""

from collections.abc import Callable

from pydantic_core import SchemaValidator, core_schema


def prefilter(pattern: str) -> Callable[[str | bytes], bool]:
    """Whether a text, or its UTF-8, holds `pattern` in any case. Pydantic's Rust engine answers in one linear pass."""
    return SchemaValidator(core_schema.str_schema(pattern=f"(?i){pattern}")).isinstance_python
