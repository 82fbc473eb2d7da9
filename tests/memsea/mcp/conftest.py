import pytest

from tests.memsea.mcp.callers import McpCaller


@pytest.fixture
def mcp(agent):
    return McpCaller(agent)
