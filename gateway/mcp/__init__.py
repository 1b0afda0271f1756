"""The MCP gateway. The `relay` stands between the agent and a `program`, an `http` server or a `replay`.

Everything is relayed unchanged, in the protocol's versions up to 2025-11-25 and in 2026-07-28. A COMMAND gets the
gateway's environment without the `CAUSELOG_` variables. A `--url` is spoken to by Streamable HTTP, with no
redirects; the gateway resumes a broken stream and reopens a lost session.

The agent gets each result as it is. Only the recording is masked.

- A result, also of a task: `output` is its text, or its structured content, or both where they differ.
- `isError`, a JSON-RPC or HTTP error, a cancellation, a server that ends: `error` says which.
- `input_required`: a step for each round: the question in `output`, the agent's reply in the next one's `meta.mcp`.
- `resources/read`: a call of the tool `resources/read`.
- An image, a sound, a binary file: named in `output`, and `truncated`, since the ledger cannot read it. Images and
  sounds are kept in `meta.mcp`, where a secret in them is not masked. A file's bytes are left out.
- An output past 4 MiB: cut, and `truncated`.
"""
