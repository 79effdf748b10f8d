import { Emitter } from "../ui/emitter.js";
import { tokenProtocol, whyRefused } from "./token.js";

const capabilities = {
  elicitation: { form: {} },
  session: { compaction: {} },
  subagents: {},
  _meta: { terminal_output: true, acpd: { progress: true, echo: true, optionNames: true } },
};

const maxMessage = 64 << 20;
const longestPause = 3000;
// A socket that is silent for this many beats is dead, as after a phone's sleep.
const beat = 10_000;
const silentBeats = 6;

export const unreachable = "The server cannot be reached. Try again once it is back.";

// A Failure is a request's error. It has no code if the server's answer never came.
export class Failure extends Error {
  expected = true;

  constructor(message, code, data) {
    super(message);
    this.code = code;
    this.data = data;
  }
}

// Connection is JSON-RPC over a WebSocket, which it opens again whenever it breaks.
// It emits "up", "down", "refused", and each method that the server calls, with its params and id.
export class Connection extends Emitter {
  up = false;
  token;
  #socket;
  #requests = new Map();
  #lastID = 0;
  #pause = 0;
  #retry;
  #silence = 0;

  constructor() {
    super();
    setInterval(() => this.#checkPulse(), beat);
  }

  open(token) {
    this.token = token;
    this.#drop();
    const address = new URL("acp", location.href);
    address.protocol = address.protocol.replace("http", "ws");
    const socket = (this.#socket = new WebSocket(address, ["acp", tokenProtocol(token)]));
    socket.onopen = () => this.#initialize();
    socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    socket.onclose = () => this.#recover();
  }

  async call(method, params = {}) {
    if (!this.up) throw new Failure(unreachable);
    return this.#request(method, params);
  }

  respond(id, result) {
    this.#send({ id, result });
  }

  #request(method, params) {
    return new Promise((resolve, reject) => {
      const id = ++this.#lastID;
      this.#send({ id, method, params });
      this.#requests.set(id, { resolve, reject });
    });
  }

  #send(message) {
    const text = JSON.stringify({ jsonrpc: "2.0", ...message });
    // The server's own refusal could not name the request.
    if (new Blob([text]).size > maxMessage) throw new Failure("That is over 64 MiB. Send it in parts.", -32600);
    // A socket that is closing fails its requests once it has closed.
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(text);
  }

  async #initialize() {
    await this.#request("initialize", { protocolVersion: 1, clientCapabilities: capabilities });
    this.up = true;
    this.#pause = 0;
    this.emit("up");
  }

  #receive({ id, method, params, result, error }) {
    this.#silence = 0;
    if (method) return this.emit(method, params, id);
    const request = this.#requests.get(id);
    this.#requests.delete(id);
    if (error) request?.reject(new Failure(error.message, error.code, error.data));
    else request?.resolve(result);
  }

  #checkPulse() {
    if (!this.#socket || this.#socket.bufferedAmount > 0) return;
    if (++this.#silence > silentBeats) this.#recover();
    else if (this.#silence > 1) this.call("_acpd/sessions/active").catch(() => {});
  }

  #drop() {
    clearTimeout(this.#retry);
    if (this.#socket) Object.assign(this.#socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.#socket = null;
    this.#silence = 0;
    for (const { reject } of this.#requests.values()) reject(new Failure("The connection broke before the server answered."));
    this.#requests.clear();
    if (!this.up) return;
    this.up = false;
    this.emit("down");
  }

  async #recover() {
    const { token, up: wasUp } = this;
    this.#drop();
    const why = !wasUp && (await whyRefused(token));
    if (this.#socket) return; // it has been opened meanwhile
    if (why) return this.emit("refused", why);
    if (!wasUp) this.emit("down");
    this.#pause = Math.min(this.#pause * 2 || 100, longestPause);
    this.#retry = setTimeout(() => this.open(token), this.#pause);
  }
}
