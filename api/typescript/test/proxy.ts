import { type IncomingMessage, type ServerResponse, createServer, request } from "node:http";
import type { TestContext } from "node:test";

import { Client } from "@fleetgate/client";

import { listen, server } from "./setup.js";

/** What to do with one request. */
export type Fault = (incoming: IncomingMessage, outgoing: ServerResponse) => void;

/** A client whose way to the server goes through a proxy that a test can break. */
export interface Proxy {
  client: Client;
  /** Each meets one of the next requests. */
  faults: Fault[];
  seen: IncomingMessage[];
  dropConnections: () => void;
}

export async function startProxy(t: TestContext, ...faults: Fault[]): Promise<Proxy> {
  const seen: IncomingMessage[] = [];
  const http = createServer((incoming, outgoing) => {
    seen.push(incoming);
    (faults.shift() ?? pass)(incoming, outgoing);
  });
  const client = new Client(await listen(t, http));
  return { client, faults, seen, dropConnections: () => http.closeAllConnections() };
}

function forward(incoming: IncomingMessage, onAnswer: (answer: IncomingMessage) => void): void {
  incoming.pipe(request(server + incoming.url, { method: incoming.method, headers: incoming.headers }, onAnswer));
}

export const pass: Fault = (incoming, outgoing) => {
  forward(incoming, (answer) => {
    answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers));
    outgoing.on("close", () => answer.destroy());
  });
};

/** The server acts on the request, and the client never hears of it. */
export const loseAnswer: Fault = (incoming, outgoing) => {
  forward(incoming, (answer) => {
    answer.resume();
    outgoing.destroy();
  });
};

export function reply(status: number, body: string): Fault {
  return (_, outgoing) => {
    outgoing.writeHead(status).end(body);
  };
}

export const badGateway = reply(502, "<h1>Bad Gateway</h1>");

export function envelope(status: string, reason: string): string {
  const details = [{ "@type": "type.googleapis.com/google.rpc.ErrorInfo", reason }];
  return `${JSON.stringify({ error: { status, message: reason, details } })}\n`;
}
