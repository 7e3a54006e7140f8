"""The Python SDK's client, driven line by line. The lines are described in agent.rs."""

import asyncio
import json
import sys
from collections import deque
from typing import Any

import mcp_types as types
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.oauth import BearerAuth
from pydantic import TypeAdapter

SERVER_REQUESTS = {
    "elicitation": ("elicitation_callback", "elicitation/create", types.ElicitResult),
    "sampling": ("sampling_callback", "sampling/createMessage", types.CreateMessageResult),
    "roots": ("list_roots_callback", "roots/list", types.ListRootsResult),
}

awaiting_answers = deque()


def report(**line):
    def as_sent(model):
        return model.model_dump(by_alias=True, mode="json", exclude_none=True)

    print(json.dumps(line, default=as_sent), flush=True)


def callback(capability):
    name, method, result_type = SERVER_REQUESTS[capability]

    async def ask(context, params=None):
        answer = asyncio.get_running_loop().create_future()
        awaiting_answers.append(answer)
        report(asked={"id": context.request_id, "method": method, "params": params})
        return result_type.model_validate(await answer)

    return name, ask


async def report_notice(notice):
    report(notice=notice)


def send(client, method, params):
    # Tools go through the SDK's own methods, which hold each result to the tool's output schema.
    if method == "tools/list":
        return client.list_tools()
    if method == "tools/call":
        return client.call_tool(params["name"], params["arguments"], meta=params.get("_meta"))
    request = types.Request[dict[str, Any], str](method=method, params=params)
    return client.session.send_request(request, TypeAdapter(dict[str, Any]))


async def report_reply(reply):
    try:
        report(result=await reply)
    except MCPError as error:
        report(error={"code": error.code, "message": error.message})
    except (RuntimeError, ValueError) as error:  # The SDK rejected the result.
        report(error={"message": str(error)})


async def main(server, capabilities, modern):
    client = Client(
        server.get("url") or StdioServerParameters(**server),
        auth=BearerAuth(server["token"]) if "url" in server else None,
        mode="auto" if modern else "legacy",
        message_handler=report_notice,
        **dict(map(callback, capabilities)),
    )
    async with client, asyncio.TaskGroup() as requests:
        report(
            result={
                "modern": client.protocol_version == "2026-07-28",
                "serverInfo": client.server_info,
                "capabilities": client.server_capabilities,
                "instructions": client.instructions,
            }
        )
        while line := await asyncio.to_thread(sys.stdin.readline):
            match json.loads(line):
                case {"answer": answer}:
                    awaiting_answers.popleft().set_result(answer)
                case {"request": request}:
                    requests.create_task(report_reply(send(client, **request)))


asyncio.run(main(**json.loads(sys.argv[1])))
