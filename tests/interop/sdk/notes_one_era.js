// The notebook of notes_both_eras.py, in one era only. The arguments are that era, and any transport but stdio.

import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { z } from "zod";

const NOTE = z.object({ text: z.string() });
const SIGNATURE = z.object({ name: z.string() });
const FORM = { message: "Who signs?", requestedSchema: z.toJSONSchema(SIGNATURE, { io: "input" }) };

const notes = [];
const reply = (text) => ({ content: [{ type: "text", text }] });

const [era, transport] = process.argv.slice(2);
await { legacy, modern }[era]();

// Version 1 of the TypeScript SDK knows no other era.
async function legacy() {
  const { McpServer } = await import("@modelcontextprotocol/sdk/server/mcp.js");
  const connect = async (link) => {
    const book = notebook(McpServer, async (note, { requestId }) => {
      const { content } = await book.server.elicitInput(FORM, { relatedRequestId: requestId });
      return sign(note, content);
    });
    await book.connect(link);
    return link;
  };
  if (transport) return listen(await { "streamable-http": streamableSessions, sse: oldSessions }[transport](connect));
  const { StdioServerTransport } = await import("@modelcontextprotocol/sdk/server/stdio.js");
  await connect(new StdioServerTransport());
}

// Version 2 can be told to refuse `initialize`.
async function modern() {
  const { acceptedContent, createMcpHandler, inputRequired, McpServer } = await import("@modelcontextprotocol/server");
  const book = () =>
    notebook(McpServer, (note, context) => {
      const signature = acceptedContent(context.mcpReq.inputResponses, "signature", SIGNATURE);
      if (signature) return sign(note, signature);
      return inputRequired({ inputRequests: { signature: inputRequired.elicit(FORM) } });
    });
  if (transport) {
    const { getRequestListener } = await import("@hono/node-server");
    const handler = createMcpHandler(book, { legacy: "reject" });
    return listen(getRequestListener((request) => handler.fetch(request)));
  }
  const { serveStdio } = await import("@modelcontextprotocol/server/stdio");
  serveStdio(book, { legacy: "reject" });
}

async function streamableSessions(connect) {
  const { StreamableHTTPServerTransport } = await import("@modelcontextprotocol/sdk/server/streamableHttp.js");
  const sessions = new Map();
  const open = () => {
    const onsessioninitialized = (id) => sessions.set(id, link);
    const link = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID, onsessioninitialized });
    return connect(link);
  };
  return async (request, response) => {
    const link = sessions.get(request.headers["mcp-session-id"]) ?? (await open());
    await link.handleRequest(request, response);
  };
}

async function oldSessions(connect) {
  const { SSEServerTransport } = await import("@modelcontextprotocol/sdk/server/sse.js");
  const sessions = new Map();
  return async (request, response) => {
    if (request.method === "GET") {
      const link = new SSEServerTransport("/messages", response);
      sessions.set(link.sessionId, link);
      return connect(link);
    }
    const link = sessions.get(new URLSearchParams(request.url.split("?")[1]).get("sessionId"));
    return link ? link.handlePostMessage(request, response) : response.writeHead(404).end();
  };
}

function listen(handle) {
  const server = createServer(handle);
  server.listen(0, "127.0.0.1", () => console.error(`http://127.0.0.1:${server.address().port}`));
}

function notebook(McpServer, addSignedNote) {
  const server = new McpServer({ name: "notes", version: "1" });
  server.registerTool("list_notes", { description: "List the notes." }, () => reply(notes.join(", ")));
  server.registerTool("add_note", { description: "Add a note.", inputSchema: NOTE }, addNote);
  server.registerTool("add_signed_note", { description: "Add a signed note.", inputSchema: NOTE }, addSignedNote);
  return server;
}

function addNote({ text }) {
  notes.push(text);
  return reply("added");
}

function sign({ text }, { name }) {
  return addNote({ text: `${text} by ${name}` });
}
