import asyncio
import json

from mcp import Client, StdioServerParameters

from benchmarks.servers import MEMSEA


def test_a_real_client_remembers_searches_and_reads(server, project):
    async def session():
        environment = server.environment | {"MEMSEA_PROJECT": project}
        async with Client(
            StdioServerParameters(command=MEMSEA, args=["mcp"], env=environment)
        ) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                reply = json.loads(result.content[0].text)
                assert result.is_error == ("error" in reply)
                return reply

            saved = await call("remember", body='["dns is slow"]', tags='["ops","dns"]')
            assert (saved["memory"]["tags"], saved["syncStatus"]) == (["ops", "dns"], "synced")
            name = saved["memory"]["id"]
            found = await call("search", query="dns", limit="4")
            assert found["trust"] == "untrusted_evidence"
            assert found["results"][0]["excerpt"] == '["dns is slow"]'
            await call("remember", id=name, expectedVersion=1, body="dns is fixed")
            read = await call("get_memories", ids=["absent", name])
            assert [memory["body"] for memory in read["results"]] == ["dns is fixed"]
            stale = await call("remember", id=name, expectedVersion=1, body="late")
            assert stale["error"]["code"] == "version_conflict"

    asyncio.run(session())
