"""The MCP server: the vault as any agent's working memory."""
