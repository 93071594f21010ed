"""The linker behind a REST service and behind MCP tools. These modules need the `serve` extra."""
