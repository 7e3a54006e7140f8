// Either version of the TypeScript SDK's client, driven line by line. The lines are described in agent.rs.

import { createInterface } from "node:readline";
import { z } from "zod";

const IDENTITY = { name: "interop", version: "1" };
const SERVER_REQUESTS = { elicitation: "elicitation/create", sampling: "sampling/createMessage", roots: "roots/list" };
const ANY_RESULT = z.looseObject({});

const [version, setup] = process.argv.slice(2);
const { server, capabilities, modern } = JSON.parse(setup);
const { client, handle, Stdio, Http } = await { v1, v2 }[version]();
const requestInit = { headers: { Authorization: `Bearer ${server.token}` } };
const transport = server.url ? new Http(new URL(server.url), { requestInit }) : new Stdio(server);
const awaitingAnswers = [];

async function v1() {
  const { Client } = await import("@modelcontextprotocol/sdk/client/index.js");
  const { StdioClientTransport } = await import("@modelcontextprotocol/sdk/client/stdio.js");
  const { StreamableHTTPClientTransport } = await import("@modelcontextprotocol/sdk/client/streamableHttp.js");
  const { ServerRequestSchema } = await import("@modelcontextprotocol/sdk/types.js");
  const client = new Client(IDENTITY, { capabilities });
  const schema = (method) => ServerRequestSchema.options.find((option) => option.shape.method.value === method);
  const handle = (method) =>
    client.setRequestHandler(schema(method), (request, { requestId }) => ask(requestId, request));
  return { client, handle, Stdio: StdioClientTransport, Http: StreamableHTTPClientTransport };
}

async function v2() {
  const { Client, StreamableHTTPClientTransport } = await import("@modelcontextprotocol/client");
  const { StdioClientTransport } = await import("@modelcontextprotocol/client/stdio");
  const client = new Client(IDENTITY, { capabilities, versionNegotiation: { mode: modern ? "auto" : "legacy" } });
  const handle = (method) => client.setRequestHandler(method, (request, context) => ask(context.mcpReq.id, request));
  return { client, handle, Stdio: StdioClientTransport, Http: StreamableHTTPClientTransport };
}

function report(line) {
  console.log(JSON.stringify(line));
}

function ask(id, { method, params }) {
  report({ asked: { id, method, params } });
  return new Promise((resolve) => awaitingAnswers.push(resolve));
}

// Tools go through the SDK's own methods, which hold each result to the tool's output schema.
function send({ method, params }) {
  if (method === "tools/list") return client.listTools(params);
  if (method === "tools/call" && !params.task) return client.callTool(params);
  return client.request({ method, params }, ANY_RESULT);
}

for (const capability of Object.keys(capabilities)) handle(SERVER_REQUESTS[capability]);
// The SDK's own handler drops progress that arrives in one read with the result.
client.removeNotificationHandler("notifications/progress");
client.fallbackNotificationHandler = async ({ method, params }) => report({ notice: { method, params } });

await client.connect(transport).catch(({ code, message }) => {
  report({ error: { code, message } });
  process.exit(1);
});
report({
  result: {
    modern: client.getProtocolEra?.() === "modern",
    serverInfo: client.getServerVersion(),
    capabilities: client.getServerCapabilities(),
    instructions: client.getInstructions(),
  },
});

for await (const line of createInterface({ input: process.stdin })) {
  const { request, answer } = JSON.parse(line);
  if (answer) {
    awaitingAnswers.shift()(answer);
  } else {
    send(request).then(
      (result) => report({ result }),
      ({ code, message }) => report({ error: { code, message } }),
    );
  }
}
await client.close();
