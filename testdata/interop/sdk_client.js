// An ACP client on the official SDK. It runs one prompt in the current
// directory, in a new session or a loaded one, and allows every call.
//
//   node sdk_client.js AGENT PROMPT [SESSION_ID]
//
// Each line of output is a message from the agent, as the SDK handed it over.
// What the SDK rejects or strips is therefore missing.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";

const [program, text, sessionToLoad] = process.argv.slice(2);
const print = (message) => console.log(JSON.stringify(message));

function showUpdate({ params }) {
  print({ method: "session/update", params });
}

function allowOnce({ params }) {
  print({ method: "session/request_permission", params });
  const { optionId } = params.options.find((option) => option.kind === "allow_once");
  return { outcome: { outcome: "selected", optionId } };
}

async function converse(connection) {
  async function request(method, params) {
    const result = await connection.request(method, params);
    print({ method, result });
    return result;
  }

  await request("initialize", { protocolVersion: 1 });
  const setup = { cwd: process.cwd(), mcpServers: [] };
  let sessionId = sessionToLoad;
  if (sessionId) {
    await request("session/load", { ...setup, sessionId });
  } else {
    ({ sessionId } = await request("session/new", setup));
  }
  await request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
}

const agent = spawn(program, [], { stdio: ["pipe", "pipe", "inherit"] });
const exited = once(agent, "exit");
await acp
  .client({ name: "acpd-interop" })
  .onNotification("session/update", showUpdate)
  .onRequest("session/request_permission", allowOnce)
  .connectWith(acp.ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout)), converse);

agent.stdin.end();
const [code] = await exited;
process.exitCode = code ?? 1;
