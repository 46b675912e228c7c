"""Commands that connect a coding agent or an MCP client."""
