"""A notebook on the Python SDK, which speaks whichever era its client opens with.

It uses stdio, unless its argument is `streamable-http`.
"""

import socket
import sys
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Elicit, MCPServer, Resolve
from pydantic import BaseModel

server = MCPServer("notes", log_level="WARNING")
notes = []


class Signature(BaseModel):
    name: str


def ask_for_signature() -> Elicit[Signature]:
    return Elicit("Who signs?", Signature)


@server.tool()
def list_notes() -> str:
    """List the notes."""
    return ", ".join(notes)


@server.tool()
def add_note(text: str) -> str:
    """Add a note."""
    notes.append(text)
    return "added"


@server.tool()
def add_signed_note(text: str, signature: Annotated[Signature, Resolve(ask_for_signature)]) -> str:
    """Add a note with the user's signature."""
    return add_note(f"{text} by {signature.name}")


if sys.argv[1:] == ["streamable-http"]:
    # Left to the SDK, the port would be named only in a log that also has a line for each request.
    listener = socket.create_server(("127.0.0.1", 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    print(f"http://127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
    settings = uvicorn.Config(server.streamable_http_app(), log_level="warning", timeout_graceful_shutdown=0)
    uvicorn.Server(settings).run([listener])
else:
    server.run()
