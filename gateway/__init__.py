"""Records an agent that knows nothing of Causelog: through the MCP relay, or from Claude Code's hooks.

Both write steps to a `Journal` on disk, and never wait for the ledger to do so. A `Delivery` takes them from there.
"""
