//! pawtrail's MCP server.
