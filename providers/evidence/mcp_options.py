"""The table of an MCP provider."""

from typing import Any, Literal

from pydantic import Field, field_validator

from ..options import Endpoint, Options
from .program import ProgramOptions


class AllowedTool(Options):
    """A tool of an MCP server that model agents may call.

    - **Allow only tools that read**, and give the server credentials that only read. Causelog cannot tell what a
      tool does, or hold it to the route's instance. A call that times out is tried again.
    - A tool with no `end_argument` shows the present, so it is not called in a rerun or with `--cutoff`. The refusal
      is recorded.
    - The output's text is masked, and kept up to 128 KiB. If it is cut, or has an image, the query is
      `top_n_limited`.
    """

    arguments: dict[str, Any] = Field(default_factory=dict)
    """These replace an agent's, such as to hold a tool to one namespace."""
    end_argument: str | None = None
    """The argument that gives the last moment to read. Without one, the tool cannot be confined to a cutoff."""
    end_format: Literal["rfc3339", "unix", "unix_ms"] = "rfc3339"


class _Tools(Options):
    tools: dict[str, AllowedTool] = Field(default_factory=dict)
    """The tools that agents may call, as a list of names or a table for each. None by default."""

    @field_validator("tools", mode="before")
    @classmethod
    def _take_a_list_of_names(cls, tools: Any) -> Any:
        is_list_of_names = isinstance(tools, list) and all(isinstance(name, str) for name in tools)
        return {name: {} for name in tools} if is_list_of_names else tools


class McpProgram(_Tools, ProgramOptions):
    """A server that is started as a program, and spoken to over its standard input and output."""


class McpUrl(_Tools, Endpoint):
    """A server that speaks Streamable HTTP."""
