import type { operations } from "./generated/document.js";
import type { Cluster, Operation as AnyOperation } from "./generated/schema.js";

/** What every call and helper takes. */
export interface CallOptions {
  /** Ends the call, which then throws the signal's reason. An operation that has started goes on. */
  signal?: AbortSignal;
  /** Why a write is made, for its operation and events: one line of up to 1,024 bytes. A read ignores it. */
  reason?: string;
}

/** A resource as the server returns it. */
export type Stored<Resource> = Resource & { readonly name: string; etag: string };

/** What a write to a cluster, pool or template returns. `Result` is its response once it has succeeded. */
export interface Operation<Result = unknown> extends Omit<AnyOperation, "response"> {
  response?: Result;
}

/** The body of a call, such as `Body<"createCluster">`. */
export type Body<Call extends keyof operations> = NonNullable<
  operations[Call]["requestBody"]
>["content"]["application/json"];

/** What `createCluster` takes besides its `Body`. The blueprint may give the provider and the location. */
export type ClusterFromBlueprint = Cluster & Required<Pick<Cluster, "blueprint">>;

/** The query parameters of a call, and its signal. */
export type Options<Call extends keyof operations> = CallOptions & OrNothing<operations[Call]["parameters"]["query"]>;

type OrNothing<Query> = [Query] extends [undefined] ? unknown : NonNullable<Query>;
