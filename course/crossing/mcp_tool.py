"""A tool of an MCP server that stayed with the case. Apart, since MCP is slow to import."""

from typing import Any

from fastmcp.tools import Tool, ToolResult
from mcp.types import CallToolResult


class LentMcpTool(Tool):
    lent: Any

    async def run(self, arguments: dict[str, Any]) -> ToolResult:
        result = CallToolResult.model_validate(await self.lent(self.name, arguments))
        return ToolResult(result.content, result.structured_content)
