"""A stdio MCP server that misbehaves to order, as no real one would.

It appends each line that it receives to `received.jsonl` in its folder. A call's `do` argument picks what happens.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextvars import ContextVar, copy_context
from pathlib import Path

FOLDER = Path(sys.argv[1])
FLAGS = set(sys.argv[2:])
VERSION = "io.modelcontextprotocol/protocolVersion"
SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId"
CAPABILITIES = {"tools": {"listChanged": True}, "resources": {"subscribe": True}, "logging": {}}
if "library" in FLAGS:
    CAPABILITIES["prompts"] = {}
INFO = {"name": "stand-in", "version": "1"}
TOOLS = [
    {"name": "read_note", "description": "Read a note."},
    {"name": "add", "description": "Add a note."},
    {"name": "rename", "description": "Rename a note."},
    {"name": "delete_note", "description": "Delete a note."},
]
ASKS = {
    "sample": {"method": "sampling/createMessage", "params": {"messages": [], "maxTokens": 5}},
    "elicit": {"method": "elicitation/create", "params": {"message": "Sure?", "requestedSchema": {"type": "object"}}},
}
STUBBORN = """
import os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
if sys.argv[1] == "escape":
    os.setsid()
print(os.getpid(), flush=True)
time.sleep(120)
"""

paused_calls = {}


def write_to_stdout(line):
    sys.stdout.buffer.write(line + b"\n")
    sys.stdout.buffer.flush()


# remote.py gives each HTTP request its own.
OUTPUT = ContextVar("output", default=write_to_stdout)


def write(line):
    OUTPUT.get()(line)


def send(**message):
    write(json.dumps({"jsonrpc": "2.0", **message}).encode())


def reply(request, **result):
    if is_modern(request):
        result.setdefault("resultType", "complete")
    send(id=request["id"], result=result)


def id_of(request):
    return json.dumps(request["id"]).encode()


def is_modern(request):
    return VERSION in request.get("params", {}).get("_meta", {})


def text(value):
    return [{"type": "text", "text": value}]


def reply_with_list(request, **page):
    reply(request, **page, **({"ttlMs": 60000, "cacheScope": "public"} if is_modern(request) else {}))


def list_tools(request):
    listed = FOLDER / "tools.json"
    tools = json.loads(listed.read_text()) if listed.exists() else TOOLS
    page = {"tools": tools}
    if "paged" in FLAGS:
        at = int(request["params"].get("cursor", 0))
        # The last page names itself as the next.
        page = {"tools": tools[at : at + 1], "nextCursor": str(min(at + 1, len(tools) - 1))}
    reply_with_list(request, **page)


def ask_client(request, ask):
    params = request["params"]
    if not is_modern(request):
        push_id = params["arguments"].get("id", 1)
        paused_calls[push_id] = request
        send(id=push_id, **ask)
    elif "inputResponses" in params:
        reply(request, content=text(json.dumps([params.get("requestState"), params["inputResponses"]])))
    else:
        reply(request, resultType="input_required", inputRequests={"theirs": ask}, requestState="their-state")


def await_go():
    while not (FOLDER / "go").exists():
        time.sleep(0.01)


def report_progress(request, progress, message):
    token = request["params"].get("_meta", {}).get("progressToken")
    if token is not None:
        params = {"progressToken": token, "progress": progress, "message": message}
        send(method="notifications/progress", params=params)


def finish_on_go(request, tag):
    report_progress(request, 1, tag)
    await_go()
    reply(request, content=text(tag))


def flood(request, count, size):
    with (FOLDER / "flooded").open("ab", buffering=0) as tally:
        for number in range(count):
            report_progress(request, number, "a" * size)
            tally.write(b".")
    reply(request, content=text("done"))


def call_tool(request):
    arguments = request["params"].get("arguments", {})
    match arguments.get("do"):
        case "hang":
            pass
        case "wait":
            finish = (finish_on_go, request, arguments.get("tag", "done"))
            threading.Thread(target=copy_context().run, args=finish, daemon=True).start()
        case "flood":
            flood(request, arguments["count"], arguments["size"])
        case "exit":
            os._exit(1)
        case "fail":
            reply(request, content=text("failed"), isError=True)
        case "echo":
            write(b'{"result":%s,"jsonrpc":"2.0","id":%s}' % (arguments["result"].encode(), id_of(request)))
        case "print":
            write(arguments["line"].encode())
        case "fill":
            filling = b"a" * arguments["size"]
            write(b'{"result":{"content":[],"x":"%s"},"id":%d,"jsonrpc":"2.0"}' % (filling, request["id"]))
        case "notify":
            send(**arguments["before"])
            reply(request, content=[])
            send(**arguments["after"])
        case "task" if is_modern(request):
            reply(request, resultType="task", taskId=arguments["task"], status="working")
        case "task":
            reply(request, task={"taskId": arguments["task"], "status": "working"})
        case "sample" | "elicit" as ask:
            ask_client(request, ASKS[ask])
        case _:
            reply(request, content=text("done"))


def handle(request):
    method, params = request["method"], request.get("params", {})
    if "modern-only" in FLAGS and not is_modern(request):
        send(id=request["id"], error={"code": -32022, "message": "modern only"})
    elif "legacy-only" in FLAGS and is_modern(request):
        send(id=request["id"], error={"code": -32601, "message": "legacy only"})
    elif method == "initialize":
        reply(request, protocolVersion=params["protocolVersion"], capabilities=CAPABILITIES, serverInfo=INFO)
    elif method == "server/discover":
        meta = {"io.modelcontextprotocol/serverInfo": INFO}
        reply(request, supportedVersions=["2026-07-28"], capabilities=CAPABILITIES, _meta=meta)
    elif method == "subscriptions/listen":
        acknowledged = {"notifications": params["notifications"], "_meta": {SUBSCRIPTION: request["id"]}}
        send(method="notifications/subscriptions/acknowledged", params=acknowledged)
    elif method == "tools/list" and "no-list" in FLAGS:
        send(id=request["id"], error={"code": -32603, "message": "not ready"})
    elif method == "tools/list":
        list_tools(request)
    elif method == "tools/call":
        call_tool(request)
    elif method == "prompts/list" and "library" in FLAGS:
        reply_with_list(request, prompts=[{"name": "greet"}])
    elif method == "resources/list" and "library" in FLAGS:
        reply_with_list(request, resources=[{"name": "note", "uri": FOLDER.as_uri()}])
    elif method == "tasks/result":
        reply(request, content=[], isError=params["taskId"] == "bad")
    elif method == "tasks/get":
        reply(request, taskId=params["taskId"], status="completed", result={"isError": params["taskId"] == "bad"})
    else:
        reply(request, method=method, env=os.environ.get("STAND_IN"))


def note_process(pid):
    with (FOLDER / "pids").open("a") as pids:
        pids.write(f"{int(pid)}\n")


def receive(line):
    with (FOLDER / "received.jsonl").open("a") as received:
        received.write(line.removesuffix("\n") + "\n")
    return json.loads(line)


def dispatch(message):
    if "method" not in message:
        reply(paused_calls.pop(message["id"]), content=text(json.dumps(message)))
    elif "id" in message:
        handle(message)


def main():
    note_process(os.getpid())
    if "slow" in FLAGS:
        await_go()
    if "chatty" in FLAGS:
        write(b"Server listening on stdio\n\n{not json\n\xff\xfe\n" + json.dumps({"level": "info"}).encode())
        sys.stderr.write("x" * (1 << 20))
        sys.stderr.flush()
    if "stubborn" in FLAGS:
        for kind in ("stay", "escape"):
            child = subprocess.Popen([sys.executable, "-S", "-c", STUBBORN, kind], stdout=subprocess.PIPE)
            note_process(child.stdout.readline())
    for line in sys.stdin:
        dispatch(receive(line))
    if "stubborn" in FLAGS:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        signal.pause()


if __name__ == "__main__":
    main()
