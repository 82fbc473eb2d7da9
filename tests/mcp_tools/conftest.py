import pytest

from tests.mcp_tools.callers import McpCaller


@pytest.fixture
def mcp(agent):
    return McpCaller(agent)
