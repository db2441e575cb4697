import { routes } from "./generated/routes.js";
import type {
  Blueprint,
  BlueprintRevision,
  Cluster,
  ClusterTemplate,
  Event,
  Guardrail,
  NodePool,
  Policy,
  Project,
  Provider,
  Rollout,
  RolloutTarget,
  Webhook,
} from "./generated/schema.js";
import { Stubs } from "./generated/stubs.js";
import { pages } from "./lists.js";
import { type Edit, modify } from "./modify.js";
import { type WaitOptions, wait } from "./operations.js";
import { poll } from "./rollouts.js";
import { type Route, routeFor } from "./route.js";
import { type ClientOptions, Transport } from "./transport.js";
import type { CallOptions, Operation, Options, Stored } from "./types.js";
import { type WatchOptions, watch } from "./watch.js";

/** Every page's items, fetched as they are needed. */
export type All<Item> = AsyncGenerator<Item, void>;

/** The options of an update that a modify method leaves to its caller. */
export type ModifyOptions = Pick<Options<"updateCluster">, "validateOnly" | "signal" | "reason">;

const withConditions = 3;

/**
 * Client has each call of the API, with waiting, paging, read-modify-write and watching on top.
 *
 * Each write gets a request id if it has none, so a call that meets an outage or a rate limit
 * is safely tried again. A call throws a `FleetgateError`, or the reason of its signal.
 */
export class Client extends Stubs {
  /** `server` is the URL of the HTTP listener, such as `http://127.0.0.1:8080`. */
  constructor(server: string, options: ClientOptions = {}) {
    super(new Transport(server, options));
  }

  /** Returns the operation once it is done, or throws its error. It outlasts restarts of the server. */
  wait<Result>(operation: Operation<Result>, options: WaitOptions = {}): Promise<Operation<Result>> {
    const { signal } = options;
    return wait((timeout) => this.waitOperation(operation.name ?? "", { timeout }, { signal }), operation, options);
  }

  /** Waits for the operation, and returns its response, such as the cluster. */
  async result<Result>(operation: Operation<Result>, options?: WaitOptions): Promise<Result> {
    return (await this.wait(operation, options)).response as Result;
  }

  /**
   * Reads a rollout about once a second, and returns it when `until`, such as `rolloutPlanned` or `rolloutStopped`,
   * is true of it. A FAILED rollout is no error: look at its state. It outlasts restarts of the server.
   */
  async waitRollout(
    name: string,
    until: (rollout: Stored<Rollout>) => boolean,
    { signal }: CallOptions = {},
  ): Promise<Stored<Rollout>> {
    const route = routeFor(name, [routes.getRollout, routes.getRootRollout]);
    return poll(() => this.transport.call<Stored<Rollout>>(route, name, undefined, { signal }), until, signal);
  }

  /**
   * Yields the events of a project as they happen, each once and in order; `""` is the whole log.
   * It resumes after an outage, a silent connection, falling behind, or an expired token that `token` can renew.
   * It throws what resuming would not mend, such as the reason `RESUME_TOKEN_EXPIRED`.
   */
  async *watch(parent: string, options: WatchOptions = {}): AsyncGenerator<Event, void> {
    const route = routeFor(parent, [routes.watchEvents, routes.watchAllEvents]);
    yield* watch((from) => this.transport.open(route, parent, undefined, from), options);
  }

  /** Iterates over every page of a list. */
  allProviders(options: Options<"listProviders"> = {}): All<Stored<Provider>> {
    return this.#all([routes.listProviders], "providers", "", options);
  }

  /** Iterates over every page of a list. */
  allProjects(options: Options<"listProjects"> = {}): All<Stored<Project>> {
    return this.#all([routes.listProjects], "projects", "", options);
  }

  /** Iterates over every page of a list. */
  allClusters(parent: string, options: Options<"listClusters"> = {}): All<Stored<Cluster>> {
    return this.#all([routes.listClusters], "clusters", parent, options);
  }

  /** Iterates over every page of a list. */
  allNodePools(parent: string, options: Options<"listNodePools"> = {}): All<Stored<NodePool>> {
    return this.#all([routes.listNodePools], "nodePools", parent, options);
  }

  /** Iterates over every page of a list. */
  allClusterTemplates(parent: string, options: Options<"listClusterTemplates"> = {}): All<Stored<ClusterTemplate>> {
    return this.#all([routes.listClusterTemplates], "clusterTemplates", parent, options);
  }

  /** Iterates over the guardrails of a project; `""` is the root. */
  allGuardrails(parent: string, options: Options<"listGuardrails"> = {}): All<Stored<Guardrail>> {
    return this.#all([routes.listGuardrails, routes.listRootGuardrails], "guardrails", parent, options);
  }

  /** Iterates over the blueprints of a project; `""` is the root. */
  allBlueprints(parent: string, options: Options<"listBlueprints"> = {}): All<Stored<Blueprint>> {
    return this.#all([routes.listBlueprints, routes.listRootBlueprints], "blueprints", parent, options);
  }

  /** Iterates over the revisions of a blueprint, newest first. */
  allBlueprintRevisions(blueprint: string, options: Options<"listBlueprintRevisions"> = {}): All<BlueprintRevision> {
    const lists = [routes.listBlueprintRevisions, routes.listRootBlueprintRevisions];
    return this.#all(lists, "revisions", blueprint, options);
  }

  /** Iterates over the rollouts of a project; `""` is the root. */
  allRollouts(parent: string, options: Options<"listRollouts"> = {}): All<Stored<Rollout>> {
    return this.#all([routes.listRollouts, routes.listRootRollouts], "rollouts", parent, options);
  }

  /** Iterates over the targets of a rollout, by stage and then by name. */
  allRolloutTargets(rollout: string, options: Options<"listRolloutTargets"> = {}): All<RolloutTarget> {
    return this.#all([routes.listRolloutTargets, routes.listRootRolloutTargets], "targets", rollout, options);
  }

  /** Iterates over the webhooks of a project; `""` is the root. */
  allWebhooks(parent: string, options: Options<"listWebhooks"> = {}): All<Stored<Webhook>> {
    return this.#all([routes.listWebhooks, routes.listRootWebhooks], "webhooks", parent, options);
  }

  /** Iterates over every page of a list. */
  allOperations(parent: string, options: Options<"listOperations"> = {}): All<Operation> {
    return this.#all([routes.listOperations], "operations", parent, options);
  }

  /** Iterates over the events of a project, newest first; `""` is the whole log. */
  allEvents(parent: string, options: Options<"listEvents"> = {}): All<Event> {
    return this.#all([routes.listEvents, routes.listAllEvents], "events", parent, options);
  }

  /**
   * Reads a cluster, lets `edit` change it in place, and writes it back under its etag.
   * If another writer was quicker it starts again, so `edit` may run several times.
   */
  modifyCluster(name: string, edit: Edit<Cluster>, options?: ModifyOptions): Promise<Operation<Stored<Cluster>>> {
    return this.#modify(routes.getCluster, routes.updateCluster, name, edit, options);
  }

  /** Is `modifyCluster` for a node pool. */
  modifyNodePool(name: string, edit: Edit<NodePool>, options?: ModifyOptions): Promise<Operation<Stored<NodePool>>> {
    return this.#modify(routes.getNodePool, routes.updateNodePool, name, edit, options);
  }

  /** Is `modifyCluster` for a template. */
  modifyClusterTemplate(
    name: string,
    edit: Edit<ClusterTemplate>,
    options?: ModifyOptions,
  ): Promise<Operation<Stored<ClusterTemplate>>> {
    return this.#modify(routes.getClusterTemplate, routes.updateClusterTemplate, name, edit, options);
  }

  /** Is `modifyCluster` for a provider. */
  modifyProvider(name: string, edit: Edit<Provider>, options?: ModifyOptions): Promise<Stored<Provider>> {
    return this.#modify(routes.getProvider, routes.updateProvider, name, edit, options);
  }

  /** Is `modifyCluster` for a project. */
  modifyProject(name: string, edit: Edit<Project>, options?: ModifyOptions): Promise<Stored<Project>> {
    return this.#modify(routes.getProject, routes.updateProject, name, edit, options);
  }

  /** Is `modifyCluster` for a guardrail, at the root or in a project. */
  async modifyGuardrail(name: string, edit: Edit<Guardrail>, options?: ModifyOptions): Promise<Stored<Guardrail>> {
    const get = routeFor(name, [routes.getGuardrail, routes.getRootGuardrail]);
    const update = routeFor(name, [routes.updateGuardrail, routes.updateRootGuardrail]);
    return this.#modify(get, update, name, edit, options);
  }

  /** Is `modifyCluster` for a blueprint, at the root or in a project. */
  async modifyBlueprint(name: string, edit: Edit<Blueprint>, options?: ModifyOptions): Promise<Stored<Blueprint>> {
    const get = routeFor(name, [routes.getBlueprint, routes.getRootBlueprint]);
    const update = routeFor(name, [routes.updateBlueprint, routes.updateRootBlueprint]);
    return this.#modify(get, update, name, edit, options);
  }

  /** Is `modifyCluster` for a rollout's description, labels and annotations, at the root or in a project. */
  async modifyRollout(name: string, edit: Edit<Rollout>, options?: ModifyOptions): Promise<Stored<Rollout>> {
    const get = routeFor(name, [routes.getRollout, routes.getRootRollout]);
    const update = routeFor(name, [routes.updateRollout, routes.updateRootRollout]);
    return this.#modify(get, update, name, edit, options);
  }

  /** Is `modifyCluster` for a webhook, at the root or in a project. */
  async modifyWebhook(name: string, edit: Edit<Webhook>, options?: ModifyOptions): Promise<Stored<Webhook>> {
    const get = routeFor(name, [routes.getWebhook, routes.getRootWebhook]);
    const update = routeFor(name, [routes.updateWebhook, routes.updateRootWebhook]);
    return this.#modify(get, update, name, edit, options);
  }

  /** Is `modifyCluster` for the IAM policy of a resource, or of `"root"`. It keeps conditions. */
  async modifyPolicy(resource: string, edit: Edit<Policy>, { signal, reason }: CallOptions = {}): Promise<Policy> {
    const route = routeWith(":setIamPolicy", resource);
    const options = { signal, reason };
    return modify(
      () => this.policy(resource, { signal }),
      edit,
      (policy) => this.transport.call(route, resource, { policy: { ...policy, version: withConditions } }, options),
      signal,
    );
  }

  /** Returns the IAM policy of a resource, or of `"root"`, with its conditions. */
  async policy(resource: string, { signal }: CallOptions = {}): Promise<Policy> {
    const options: Options<"getRootIamPolicy"> = { "options.requestedPolicyVersion": withConditions, signal };
    return this.transport.call(routeWith(":getIamPolicy", resource), resource, undefined, options);
  }

  async *#all<Item>(
    lists: Route[],
    field: string,
    parent: string,
    options: CallOptions & { pageToken?: string },
  ): All<Item> {
    type Page = { nextPageToken?: string } & Partial<Record<string, Item[]>>;
    const route = routeFor(parent, lists);
    const list = (pageToken: string) => {
      const next = { ...options, pageToken };
      return this.transport.call<Page>(route, parent, undefined, next);
    };
    for await (const page of pages(list, options.pageToken)) {
      yield* page[field] ?? [];
    }
  }

  #modify<Resource extends { etag?: string }, Answer>(
    get: Route,
    update: Route,
    name: string,
    edit: Edit<Resource>,
    options: ModifyOptions = {},
  ): Promise<Answer> {
    const { signal } = options;
    return modify(
      () => this.transport.call<Resource>(get, name, undefined, { signal }),
      edit,
      (resource, updateMask) => {
        const masked = { ...options, updateMask };
        return this.transport.call<Answer>(update, name, resource, masked);
      },
      signal,
    );
  }
}

function routeWith(verb: string, name: string): Route {
  const candidates = Object.values(routes).filter((route) => route.suffix === verb);
  return routeFor(name, candidates);
}
