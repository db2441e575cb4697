import { type Failure, FleetgateError, fromFailure, hasReason } from "./errors.js";
import { isOutage, newRequestId, pause } from "./retry.js";
import { type Route, pathOf } from "./route.js";
import type { CallOptions } from "./types.js";

/** The settings of a client. */
export interface ClientOptions {
  /** A bearer token, or a function that is asked for one before each request. An empty one is not sent. */
  token?: string | (() => string | undefined | Promise<string | undefined>);
  /** How often a call that is safe to repeat is tried. The default is 5. */
  attempts?: number;
  /** Replaces the global `fetch`. */
  fetch?: (url: string, request: RequestInit) => Promise<Response>;
}

type Scalar = string | number | boolean;
type Query = Record<string, Scalar | Scalar[] | undefined>;

/** Transport sends calls, and repeats those that are safe to. */
export class Transport {
  readonly #server: string;
  readonly #options: ClientOptions;

  constructor(server: string, options: ClientOptions) {
    if (!/^https?:\/\/[^?#@]+$/i.test(server)) {
      throw new TypeError("the server must be a URL such as http://127.0.0.1:8080, without a user or a query");
    }
    this.#server = new URL(server).href.replace(/\/$/, "");
    this.#options = options;
  }

  /** Makes a call. Every option but `signal` and `reason` is a query parameter. */
  async call<Answer>(route: Route, name: string, body: object | undefined, options: CallOptions = {}): Promise<Answer> {
    // Every attempt must be the same request, whatever the caller does to its objects meanwhile.
    const json = body && JSON.stringify(body);
    options = { ...options };
    const { signal } = options;
    const headers = route.repeat === "requestId" && !hasRequestId(body, options) ? identify() : {};
    for (let attempt = 1; ; attempt++) {
      try {
        return await readJSON<Answer>(await this.open(route, name, json, options, headers), signal);
      } catch (error) {
        // A rate-limited call had no effect. A call that met an outage may have had one.
        const again = hasReason(error, "RATE_LIMITED") || (isOutage(error) && route.repeat !== "never");
        if (!again || attempt >= (this.#options.attempts ?? 5)) {
          throw error;
        }
        await pause(attempt, error, signal);
      }
    }
  }

  /** Sends one request, and returns its successful response unread. */
  async open(
    route: Route,
    name: string,
    json: string | undefined,
    { signal, reason, ...query }: CallOptions,
    headers: Record<string, string> = {},
  ): Promise<Response> {
    const { token, fetch = globalThis.fetch } = this.#options;
    const url = this.#server + pathOf(route, name) + queryString(query);
    const bearer = typeof token === "function" ? await token() : token;
    // Not a Request, whose signal Node forgets once the Request is garbage.
    const request = {
      method: route.method,
      headers: new Headers({
        ...headers,
        ...(json && { "Content-Type": "application/json" }),
        // A header holds only ASCII.
        ...(reason && { "X-Goog-Request-Reason": `UTF-8''${encodeURIComponent(reason)}` }),
        ...(bearer && { Authorization: `Bearer ${bearer}` }),
      }),
      body: json,
      signal,
    };
    const response = await overNetwork(fetch(url, request), signal);
    if (!response.ok) {
      throw fromFailure((await readJSON<{ error: Failure }>(response, signal)).error);
    }
    return response;
  }
}

/** Turns the failure of a connection into an outage. */
export async function overNetwork<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  try {
    return await work;
  } catch (cause) {
    signal?.throwIfAborted();
    throw new FleetgateError("UNAVAILABLE", `the connection to fleetgate failed: ${String(cause)}`, [], { cause });
  }
}

/** Returns fleetgate's answer or error envelope, and throws if something else answered, such as a proxy. */
async function readJSON<T>(response: Response, signal: AbortSignal | undefined): Promise<T> {
  const answer = parse(await overNetwork(response.text(), signal));
  if (answer && (response.ok || answer.error?.status)) {
    return answer as T;
  }
  const status = [502, 503, 504].includes(response.status) ? "UNAVAILABLE" : "UNKNOWN";
  throw new FleetgateError(status, `HTTP ${response.status}, with a body that is not fleetgate's`);
}

function parse(text: string): { error?: Failure } | undefined {
  try {
    return JSON.parse(text) as { error?: Failure };
  } catch {
    return undefined;
  }
}

function hasRequestId(...parts: (object | undefined)[]): boolean {
  return parts.some((part) => part && "requestId" in part && part.requestId);
}

function identify(): Record<string, string> {
  return { "Idempotency-Key": newRequestId() };
}

function queryString(query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values ?? []].flat().map((value) => [name, String(value)]),
  );
  return pairs.length > 0 ? `?${new URLSearchParams(pairs).toString()}` : "";
}
