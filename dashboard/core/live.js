// Follows the workspace's commits over graphql-transport-ws.

import { session } from "./session.js";

const QUERY = "subscription ($after: Int) { events(afterRevision: $after) { revision } }";
const BURST_MS = 300;
const LONGEST_RETRY_MS = 15_000;

/** Calls `onChange` once for each burst of commits after `revision`. Returns a function that stops it. */
export function followEvents(revision, onChange, onStatus) {
  let socket, retry, burst;
  let failures = 0;
  const send = (message) => socket.send(JSON.stringify(message));

  function receive({ type, payload }) {
    if (type === "connection_ack") {
      failures = 0;
      send({ type: "subscribe", id: "events", payload: { query: QUERY, variables: { after: revision } } });
      onStatus(true);
    } else if (type === "next" && payload.data) {
      revision = payload.data.events.revision;
      burst ??= setTimeout(() => {
        burst = null;
        onChange();
      }, BURST_MS);
    } else if (type === "ping") send({ type: "pong" });
    else if (type === "error" || type === "complete") socket.close();
  }

  function connect() {
    socket = new WebSocket(new URL("graphql", location.href).href.replace(/^http/, "ws"), "graphql-transport-ws");
    socket.onopen = () =>
      send({ type: "connection_init", payload: { token: session.token, workspace: session.workspace } });
    socket.onmessage = (message) => receive(JSON.parse(message.data));
    socket.onclose = ({ code }) => {
      onStatus(false);
      if (code === 4403) onChange(); // The token was revoked, which the next request finds out.
      retry = setTimeout(connect, Math.min(LONGEST_RETRY_MS, 500 * 2 ** failures++));
    };
  }

  connect();
  return () => {
    socket.onclose = socket.onmessage = null;
    socket.close();
    clearTimeout(retry);
    clearTimeout(burst);
  };
}
