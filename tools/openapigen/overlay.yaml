# What the OpenAPI document needs and the protos do not say.
# Operation ids and schema names end up in users' code: add them, never change one.

description: |
  One API for the life of Kubernetes clusters on many platforms.

  - **Writes.** A write to a cluster, node pool or template returns an *operation*. Wait for it until `done` is true; it then has a `response` or an `error`.
  - **Plans.** With `validateOnly`, a write stores nothing and returns the changes and steps that it would make.
  - **Retries.** A write with a `requestId` is safe to repeat. One with an `etag` fails if someone else has changed the resource.
  - **JSON.** An answer leaves out what is unset, and may leave out what is false, zero or empty. 64-bit integers are strings. Unknown fields and parameters in a request are errors; expect new fields and enum values in answers.

  The examples are written for `fleetgate dev`, which needs no token. Start with *Create cluster*.

# A tag for each service, in the order shown.
tags:
  - {service: ClusterService, name: Clusters}
  - {service: NodePoolService, name: Node Pools}
  - {service: RolloutService, name: Rollouts}
  - {service: OperationService, name: Operations}
  - {service: EventService, name: Events}
  - {service: WebhookService, name: Webhooks}
  - {service: ClusterTemplateService, name: Cluster Templates}
  - {service: BlueprintService, name: Blueprints}
  - {service: GuardrailService, name: Guardrails}
  - {service: ProjectService, name: Projects}
  - {service: ProviderService, name: Providers}
  - {service: PolicyService, name: Policies}
  - {service: CallerService, name: Caller}

# An operation is named after its method, so a method's further routes need names.
operationIds:
  GET /v1/events: listAllEvents
  GET /v1/events:watch: watchAllEvents
  GET /v1/projects/{project}/operations/{operation}:wait: waitOperationWithGet
  POST /v1/guardrails: createRootGuardrail
  GET /v1/guardrails: listRootGuardrails
  GET /v1/guardrails/{guardrail}: getRootGuardrail
  PATCH /v1/guardrails/{guardrail}: updateRootGuardrail
  DELETE /v1/guardrails/{guardrail}: deleteRootGuardrail
  POST /v1/blueprints: createRootBlueprint
  GET /v1/blueprints: listRootBlueprints
  GET /v1/blueprints/{blueprint}: getRootBlueprint
  PATCH /v1/blueprints/{blueprint}: updateRootBlueprint
  DELETE /v1/blueprints/{blueprint}: deleteRootBlueprint
  POST /v1/blueprints/{blueprint}:render: renderRootBlueprint
  GET /v1/blueprints/{blueprint}/revisions: listRootBlueprintRevisions
  GET /v1/blueprints/{blueprint}/revisions/{revision}: getRootBlueprintRevision
  POST /v1/rollouts: createRootRollout
  GET /v1/rollouts: listRootRollouts
  GET /v1/rollouts/{rollout}: getRootRollout
  PATCH /v1/rollouts/{rollout}: updateRootRollout
  DELETE /v1/rollouts/{rollout}: deleteRootRollout
  GET /v1/rollouts/{rollout}/targets: listRootRolloutTargets
  POST /v1/rollouts/{rollout}:start: startRootRollout
  POST /v1/rollouts/{rollout}:pause: pauseRootRollout
  POST /v1/rollouts/{rollout}:resume: resumeRootRollout
  POST /v1/rollouts/{rollout}:cancel: cancelRootRollout
  POST /v1/rollouts/{rollout}:approve: approveRootRollout
  POST /v1/rollouts/{rollout}:skip: skipRootRollout
  POST /v1/webhooks: createRootWebhook
  GET /v1/webhooks: listRootWebhooks
  GET /v1/webhooks/{webhook}: getRootWebhook
  PATCH /v1/webhooks/{webhook}: updateRootWebhook
  DELETE /v1/webhooks/{webhook}: deleteRootWebhook
  POST /v1/webhooks/{webhook}:revealSecret: revealRootWebhookSecret
  POST /v1/webhooks/{webhook}:test: testRootWebhook
  POST /v1/webhooks/{webhook}:replay: replayRootWebhook

# A schema is named after its message, with its package's prefix in front.
# The page at /docs knows these prefixes too (internal/server/reference/page/docs.js).
prefixes:
  fleetgate.aks.v1: Aks
  fleetgate.eks.v1: Eks
  fleetgate.gke.v1: Gke
  fleetgate.magnum.v1: Magnum
  fleetgate.multicloud.v1: Multicloud
  fleetgate.onprem.v1: Onprem

names:
  fleetgate.v1.Violation: GuardrailViolation
  google.rpc.PreconditionFailure.Violation: FailedPrecondition
  google.rpc.BadRequest.FieldViolation: FieldViolation
  google.rpc.Status: OperationError
  google.type.Expr: BindingCondition

errorDetails:
  - google.rpc.ErrorInfo
  - google.rpc.BadRequest
  - google.rpc.PreconditionFailure
  - google.rpc.RetryInfo
  - fleetgate.v1.WatchEventsResponse
  - fleetgate.onprem.v1.ValidationCheck

# Fields of Google's messages that fleetgate has no use for.
omit:
  - google.iam.v1.Policy.audit_configs
  - google.longrunning.ListOperationsRequest.return_partial_success
  - google.longrunning.ListOperationsResponse.unreachable
  - google.rpc.BadRequest.FieldViolation.localized_message
  - google.rpc.BadRequest.FieldViolation.reason
  - google.rpc.ErrorInfo.metadata

# Google's descriptors come without comments.
comments:
  google.iam.v1.Binding: Gives a role to some members.
  google.iam.v1.Binding.condition: If set, the binding counts only while this holds. It needs version 3 of the policy.
  google.iam.v1.Binding.members: Each is `user:`, `serviceAccount:`, `group:` or `domain:` with a name, or `allAuthenticatedUsers`.
  google.iam.v1.Binding.role: In fleetgate's own policies, `roles/fleetgate.viewer`, `.planner`, `.operator`, `.editor` or `.admin`.
  google.iam.v1.GetPolicyOptions.requested_policy_version: Must be 3 to read a policy that has conditions.
  google.iam.v1.Policy: Who may do what to a resource, and to those beneath it.
  google.iam.v1.Policy.bindings: The roles given.
  google.iam.v1.Policy.etag: If a write sends it, it must match.
  google.iam.v1.Policy.version: 3 if a binding has a condition, else 1.
  google.iam.v1.SetIamPolicyRequest: The request for SetIamPolicy.
  google.iam.v1.SetIamPolicyRequest.policy: The whole new policy.
  google.iam.v1.SetIamPolicyRequest.update_mask: If set, it must name `bindings`, and may name `etag` and `version`.
  google.iam.v1.TestIamPermissionsRequest: The request for TestIamPermissions.
  google.iam.v1.TestIamPermissionsRequest.permissions: The permissions to ask about, without wildcards.
  google.iam.v1.TestIamPermissionsResponse: The response of TestIamPermissions.
  google.iam.v1.TestIamPermissionsResponse.permissions: Those that the caller has.
  google.longrunning.ListOperationsRequest.filter: An AIP-160 filter over `target`, `verb`, `done`, `failed`, `phase`, `requester` and `create_time`.
  google.longrunning.ListOperationsRequest.page_size: "At most this many: 50 if unset, and never over 1,000."
  google.longrunning.ListOperationsRequest.page_token: The `nextPageToken` of the page before.
  google.longrunning.ListOperationsResponse: The response of ListOperations.
  google.longrunning.ListOperationsResponse.next_page_token: Fetches the next page. Empty on the last.
  google.longrunning.ListOperationsResponse.operations: One page.
  google.longrunning.Operation: A change that fleetgate has accepted, or the plan of one.
  google.longrunning.Operation.done: Whether it has finished. It is absent until then.
  google.longrunning.Operation.error: Why it failed.
  google.longrunning.Operation.metadata: What it changes, and how far it has come.
  google.longrunning.Operation.name: "`projects/{project}/operations/{operation}`."
  google.longrunning.Operation.response: What it resulted in, if it succeeded.
  google.longrunning.WaitOperationRequest: The request for WaitOperation.
  google.longrunning.WaitOperationRequest.timeout: How long to wait, in seconds, such as `30s`.
  google.protobuf.Empty: An empty object.
  google.rpc.BadRequest: What is wrong with a request.
  google.rpc.BadRequest.field_violations: The first 100 faults.
  google.rpc.BadRequest.FieldViolation: One fault of a request.
  google.rpc.BadRequest.FieldViolation.description: What is wrong with it.
  google.rpc.BadRequest.FieldViolation.field: The field's path in snake_case, or the name of a header.
  google.rpc.ErrorInfo: The cause of an error, for programs. Every error has one.
  google.rpc.ErrorInfo.domain: Always `fleetgate.dev`.
  google.rpc.ErrorInfo.reason: A stable name, such as `ETAG_MISMATCH` or `DELETION_PROTECTED`.
  google.rpc.PreconditionFailure: The rules that a write breaks.
  google.rpc.PreconditionFailure.violations: One for each rule.
  google.rpc.PreconditionFailure.Violation: One rule that a write breaks.
  google.rpc.PreconditionFailure.Violation.description: The guardrail's message.
  google.rpc.PreconditionFailure.Violation.subject: The guardrail's name.
  google.rpc.PreconditionFailure.Violation.type: The sort of rule, which is `GUARDRAIL`.
  google.rpc.RetryInfo: Says that a retry may succeed.
  google.rpc.RetryInfo.retry_delay: How long to wait first.
  google.rpc.Status: Why an operation failed.
  google.rpc.Status.code: The number of the gRPC code, such as 1 for CANCELLED.
  google.rpc.Status.details: The error for programs. One of them is an `ErrorInfo`.
  google.rpc.Status.message: The error for people.
  google.type.Expr: A condition of a binding.
  google.type.Expr.description: Free text.
  google.type.Expr.expression: CEL over `request.time`, `resource.name`, `resource.type` and `resource.labels`.
  google.type.Expr.location: Where the expression came from, such as a file's name.
  google.type.Expr.title: A short name.

examples:
  # By the parameter's name.
  parameters:
    project: demo
    blueprint: small
    blueprintId: small
    revision: "1"
    guardrail: has-team
    guardrailId: has-team
    rollout: q1
    rolloutId: q1
    webhook: portal
    webhookId: portal
    groupBy: kind,status.version
    cluster: web
    clusterId: web
    nodePool: general
    nodePoolId: batch
    clusterTemplate: standard
    clusterTemplateId: standard
    operation: o-k3x7q2m5t4wb
    projectId: storefront
    provider: sim-gcp
    providerId: production
    kind: GKE
    location: europe-west4
    version: "1.33"

  # By the operation's id, or by the name of a method for all its routes.
  requests:
    createCluster:
      provider: providers/sim-gcp
      location: europe-west4-a
      version: "1.33"
      labels: {team: storefront}
      gke: {releaseChannel: {channel: REGULAR}}
      initialNodePools:
        general: {nodeCount: 2, gke: {config: {machineType: e2-standard-2}}}
    updateCluster: {version: "1.34"}
    reconcileCluster: &refresh {mode: REFRESH}
    generateKubeconfig: {admin: false}
    importCluster: {provider: providers/sim-gcp, kind: GKE, location: europe-west4-a, upstreamId: legacy}
    createNodePool:
      autoscaling: {minNodeCount: 1, maxNodeCount: 5}
      gke: {config: {machineType: e2-standard-8, spot: true}}
    updateNodePool: {nodeCount: 4}
    reconcileNodePool: *refresh
    createClusterTemplate:
      provider: providers/sim-openstack
      location: RegionOne
      magnum: {coe: kubernetes, imageId: ubuntu, networkDriver: calico, flavorId: m1.small, masterFlavorId: m1.medium, externalNetworkId: public}
    updateClusterTemplate: {description: For small teams}
    reconcileClusterTemplate: *refresh
    importClusterTemplate: {provider: providers/sim-openstack, location: RegionOne, upstreamId: 0b8f3c1e-5d7a-4e29-9c41-7a2f6e8d1b35}
    CreateBlueprint:
      parameters:
        nodes: {type: INT, defaultValue: 1, min: 1, max: 5}
      cluster:
        provider: providers/sim-gcp
        location: europe-west4-a
        gke: {}
        initialNodePools:
          general: {nodeCount: "${params.nodes}"}
    UpdateBlueprint: {description: A small cluster for experiments}
    RenderBlueprint: {parameters: {nodes: 2}}
    CreateGuardrail: {expression: "'team' in cluster.labels", message: Label the cluster with its team., enforcement: WARN}
    UpdateGuardrail: {enforcement: AUDIT}
    CreateRollout:
      upgrade: {version: "1.34"}
      stages:
        - {id: canary, filter: labels.env=dev, soak: 3600s}
        - {id: rest, maxConcurrent: 5, approvers: [allAuthenticatedUsers]}
    UpdateRollout: {description: The first quarter's upgrade}
    StartRollout: {}
    PauseRollout: {}
    ResumeRollout: {}
    CancelRollout: {}
    ApproveRollout: {stage: rest}
    SkipRollout: {cluster: projects/demo/clusters/web}
    CreateWebhook: {uri: "http://127.0.0.1:8000/events", filter: failed = true}
    UpdateWebhook: {format: TEXT}
    RevealWebhookSecret: {}
    TestWebhook: {}
    ReplayWebhook: {resumeToken: TOKEN}
    replaceNodePool:
      nodePoolId: general-spot
      nodePool: {gke: {config: {spot: true}}}
    createProject: {description: The shop's clusters}
    updateProject: {labels: {cost-center: retail}}
    createProvider:
      gcp: {project: acme-production}
      allowedProjects: [projects/demo]
    updateProvider: {requestsPerSecond: 50}
    waitOperation: {timeout: 30s}
    SetIamPolicy:
      policy:
        bindings: [{role: roles/fleetgate.viewer, members: ["group:oncall@example.com"]}]
    SetUpstreamIamPolicy:
      policy:
        bindings: [{role: roles/gkeonprem.viewer, members: ["group:oncall@example.com"]}]
    TestIamPermissions: {permissions: [fleetgate.clusters.get, fleetgate.clusters.delete]}

  # By the schema's name. Without these, viewers make one up from every field of every platform.
  schemas:
    Cluster:
      name: projects/demo/clusters/web
      uid: 6f1c2a9e-3b47-4d85-a0c6-52e8b7d91f34
      etag: Zm9yLWV4YW1wbGU
      generation: "1"
      provider: providers/sim-gcp
      location: europe-west4-a
      upstreamId: web
      version: "1.33"
      labels: {team: storefront}
      management: &managed {mode: MANAGE, deletionPolicy: DELETE, driftPolicy: REPORT}
      gke: {releaseChannel: {channel: REGULAR}}
      kind: GKE
      state: ACTIVE
      status: {version: 1.33.5-gke.1000, nodeCount: 2}
    NodePool:
      name: projects/demo/clusters/web/nodePools/general
      etag: Zm9yLWV4YW1wbGU
      nodeCount: 2
      management: *managed
      gke: {config: {machineType: e2-standard-2}}
      kind: GKE
      state: ACTIVE
      status: {version: 1.33.5-gke.1000, nodeCount: 2}
    ClusterTemplate:
      name: projects/demo/clusterTemplates/standard
      etag: Zm9yLWV4YW1wbGU
      provider: providers/sim-openstack
      location: RegionOne
      management: *managed
      magnum: {coe: kubernetes, imageId: ubuntu}
      state: ACTIVE
    Guardrail:
      name: guardrails/has-team
      etag: Zm9yLWV4YW1wbGU
      filter: labels.env = prod
      expression: "'team' in cluster.labels"
      message: Label the cluster with its team.
      enforcement: DENY
    Blueprint:
      name: blueprints/small
      etag: Zm9yLWV4YW1wbGU
      revision: 1
      parameters:
        nodes: {type: INT, defaultValue: 1, min: 1, max: 5}
      cluster:
        provider: providers/sim-gcp
        location: europe-west4-a
        gke: {}
        initialNodePools:
          general: {nodeCount: "${params.nodes}"}
    Operation:
      name: projects/demo/operations/o-k3x7q2m5t4wb
      metadata:
        "@type": type.googleapis.com/fleetgate.v1.OperationMetadata
        target: projects/demo/clusters/web
        verb: update
        requester: user:oncall@example.com
        createTime: "2030-01-31T09:00:00Z"
        phase: RUNNING
        progressPercent: 40
        changes: [{field: version, from: "1.33", to: "1.34"}]
        steps: [{description: Upgrade the control plane, fields: [version], impact: RESTARTS_CONTROL_PLANE, state: RUNNING}]
    ErrorResponse:
      error:
        code: 404
        status: NOT_FOUND
        message: projects/demo/clusters/web does not exist
        details: [{"@type": type.googleapis.com/google.rpc.ErrorInfo, reason: NOT_FOUND, domain: fleetgate.dev}]
