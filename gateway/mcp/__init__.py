"""The MCP gateway. The `relay` stands between the agent and a `program`, an `http` server or a `replay`."""
