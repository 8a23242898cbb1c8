"""The doors: settings, wiring, tokens, the ASGI server, the command line and MCP."""
