// Talking to the server. Addresses are relative, since a proxy may serve the page under a path.

import { ServerClock, instant } from "./expiry.js";
import { remember } from "./storage.js";

const RETRY_MS = 1000;
const MAX_LAG = 5; // seconds without a current message before the link counts as lost
const token = new URLSearchParams(location.search).get("token") ?? "";
remember("token", token); // for sign-in.html, where a link without the token arrives

// Calls `onMessage(message, asked)`, where `asked` is set for the first of each connection, and
// `onLoss(why)` with lost, refused or blocked.
export function subscribe(path, query, onMessage, onLoss) {
  const address = new URL(`${path}?${new URLSearchParams({ ...query, token })}`, location.href);
  address.protocol = address.protocol.replace("http", "ws");
  let socket, retry, current;
  const close = () => {
    clearTimeout(retry);
    current = null;
    if (socket) socket.onmessage = socket.onclose = null;
    socket?.close();
  };
  const lose = (why) => {
    close();
    retry = setTimeout(probe, RETRY_MS);
    onLoss(why);
  };
  const connect = (reachable) => {
    close();
    let asked = instant();
    socket = new WebSocket(address);
    socket.onmessage = ({ data }) => {
      const first = asked;
      asked = null;
      onMessage(JSON.parse(data), first);
    };
    socket.onclose = () => lose(asked && reachable ? "blocked" : "lost");
  };
  // A WebSocket never says why it failed, and browsers put off the next after each failure.
  const probe = async () => {
    const mine = (current = Symbol());
    const signal = AbortSignal.timeout(MAX_LAG * 1000);
    const status = await fetch(import.meta.url, { method: "HEAD", signal }).then(({ status }) => status, () => 0);
    if (mine !== current) return;
    if (status === 200) connect(true);
    else lose(status === 401 || status === 403 ? "refused" : "lost");
  };
  connect(false);
  return { close, lose };
}

export class Fleet {
  cards = new Map();
  problems = [];
  clock = new ServerClock();
  link = "connecting"; // or live, lost, refused or blocked
  connections = 0;
  #heard = 0;
  #stream;

  constructor(onChange) {
    const onMessage = (update, asked) => {
      this.#take(update, asked);
      onChange();
    };
    this.#stream = subscribe("api/stream", {}, onMessage, (why) => {
      this.link = why;
      onChange();
    });
  }

  // A server that is frozen, or a tunnel that has died, closes no connection.
  check() {
    if (this.link === "live" && this.clock.now() - this.#heard > MAX_LAG) this.#stream.lose("lost");
  }

  #take({ now, changed, gone, problems }, asked) {
    if (asked) {
      this.cards.clear();
      this.clock.set(now, asked);
      this.connections += 1;
    }
    if (this.clock.now() < now) this.clock.set(now);
    for (const card of changed) this.cards.set(card.id, card);
    for (const id of gone) this.cards.delete(id);
    this.problems = problems;
    this.link = "live";
    this.#heard = now;
  }
}

async function request(path, options, silence) {
  try {
    const response = await fetch(path, {
      ...options,
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      referrerPolicy: "same-origin", // under no-referrer, a browser may send "Origin: null"
    });
    if (response.headers.get("Content-Type") === "application/json") return await response.json();
    const ours = response.status === 401 || response.status === 403;
    return { done: false, message: ours ? await response.text() : silence };
  } catch {
    return { done: false, message: silence };
  }
}

export function post(card, verb, fields) {
  const body = JSON.stringify({ generation: card.generation, ...fields });
  const silence = `The server did not answer, so the ${verb} may not have happened.`;
  return request(`api/runs/${card.id}/${verb}`, { method: "POST", body }, silence);
}

export const linkTo = (id, part) => `api/runs/${id}/${part}?${new URLSearchParams({ token })}`;

export const get = (id, part) => request(`api/runs/${id}/${part}`, {}, "The server did not answer.");
