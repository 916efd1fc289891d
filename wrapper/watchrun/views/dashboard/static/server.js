// Talking to the server.

import { ServerClock, instant } from "./expiry.js";

const RETRY_MS = 2000;
const MAX_LAG = 5; // seconds without a current message before the link counts as lost
const token = new URLSearchParams(location.search).get("token") ?? "";

// Calls `onMessage(message, asked)`, where `asked` is set for the first of each connection.
// It reconnects by hand, because EventSource does not say when it sends a request.
export function subscribe(path, query, onMessage, onLoss = () => {}) {
  let source, retry;
  const close = () => {
    clearTimeout(retry);
    source?.close();
  };
  const connect = () => {
    close();
    let asked = instant();
    source = new EventSource(`${path}?${new URLSearchParams({ ...query, token })}`);
    source.onmessage = ({ data }) => {
      const first = asked;
      asked = null;
      onMessage(JSON.parse(data), first);
    };
    source.onerror = () => {
      const refused = source.readyState === EventSource.CLOSED;
      close();
      retry = setTimeout(connect, RETRY_MS);
      onLoss(refused);
    };
  };
  connect();
  return { close, connect };
}

export class Fleet {
  cards = new Map();
  problems = [];
  clock = new ServerClock();
  loaded = false;
  #link = "connecting";
  #heard = 0;
  #stream;

  constructor(onChange) {
    const onMessage = (update, asked) => {
      this.#take(update, asked);
      onChange();
    };
    this.#stream = subscribe("/api/stream", {}, onMessage, (refused) => {
      this.#link = refused ? "refused" : "lost";
      onChange();
    });
  }

  // connecting, live, lost or refused. A server that is frozen closes no connection.
  get link() {
    const silent = this.#link === "live" && this.clock.now() - this.#heard > MAX_LAG;
    return silent ? "lost" : this.#link;
  }

  #take({ now, changed, gone, problems }, asked) {
    if (asked) {
      this.cards.clear();
      this.clock.set(now, asked);
    }
    const lag = this.clock.now() - now;
    if (lag < 0) this.clock.set(now);
    // Old news, or a clock was stepped: only a new request can tell which.
    if (lag > MAX_LAG) this.#stream.connect();
    for (const card of changed) this.cards.set(card.id, card);
    for (const id of gone) this.cards.delete(id);
    this.problems = problems;
    this.loaded = true;
    this.#link = "live";
    this.#heard = now;
  }
}

export async function send(card, verb, reason) {
  try {
    const response = await fetch(`/api/runs/${card.id}/${verb}`, {
      method: "POST",
      headers: { Authorization: `Bearer ${token}`, "Content-Type": "application/json" },
      body: JSON.stringify({ generation: card.generation, reason }),
      referrerPolicy: "same-origin", // under no-referrer, a browser may send "Origin: null"
    });
    const isJson = response.headers.get("Content-Type") === "application/json";
    return isJson ? await response.json() : { done: false, message: await response.text() };
  } catch {
    const message = `The server did not answer, so the ${verb} may not have happened.`;
    return { done: false, message };
  }
}
