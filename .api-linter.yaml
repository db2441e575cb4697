# Where the hand-written protos depart from the AIPs, and why.

- disabled_rules:
    # No Java SDK ships, and a Java user's generator can set these.
    - core::0191::java-multiple-files
    - core::0191::java-outer-classname
    - core::0191::java-package
    # A request id is any text, since it doubles as the Idempotency-Key header.
    - core::0155::request-id-format

- included_paths: [fleetgate/v1/cluster.proto, fleetgate/v1/cluster_template.proto, fleetgate/v1/node_pool.proto]
  disabled_rules:
    # Each platform's spec has a package of its own, as their message names collide.
    - core::0215::foreign-type-reference
    # upstream_name is the platform's name for the object, not a reference to a resource of ours.
    - core::0122::name-suffix

- included_paths: [fleetgate/v1/common.proto]
  disabled_rules:
    # A change reads {field, from, to}.
    - core::0140::prepositions
    - core::0140::reserved-words

- included_paths: [fleetgate/v1/event.proto]
  disabled_rules:
    # An event has one instant, so "time" says it all.
    - core::0142::time-field-names

# The service mirrors google.longrunning.Operations.
- included_paths: [fleetgate/v1/operation.proto]
  disabled_rules:
    # CancelOperation returns Empty.
    - core::0136::response-message-name
    # Get and Wait return operations of any type.
    - core::0151::operation-info

- included_paths: [fleetgate/v1/*_service.proto]
  disabled_rules:
    # A list also returns the resume_token from which a watch misses nothing.
    - core::0132::response-unknown-fields

- included_paths: [fleetgate/v1/cluster_service.proto, fleetgate/v1/node_pool_service.proto]
  disabled_rules:
    # The etag of ReplaceNodePool is the old pool's, and its node_pool is the new one.
    - core::0154::no-duplicate-etag
    # preflight goes with validate_only on every write.
    - core::0133::request-unknown-fields
    - core::0134::request-unknown-fields
    - core::0135::request-unknown-fields
    # GetUpstreamIamPolicy and SetUpstreamIamPolicy mirror google.iam.v1, and are no standard methods.
    - core::0131::method-signature
    - core::0131::response-message-name
    - core::0134::synonyms

- included_paths: [fleetgate/v1/cluster_service.proto, fleetgate/v1/cluster_template_service.proto, fleetgate/v1/node_pool_service.proto]
  disabled_rules:
    # An import ends in the one resource that it made, and SetUpstreamIamPolicy in the Policy.
    - core::0136::response-message-name

- included_paths: [fleetgate/v1/provider_service.proto]
  disabled_rules:
    # managed_by is the term that Kubernetes users know.
    - core::0140::prepositions

- included_paths: [fleetgate/v1/upstream_policy.proto]
  disabled_rules:
    # The platform's policy is a google.iam.v1.Policy.
    - core::0215::foreign-type-reference

- included_paths: [fleetgate/v1/event_service.proto]
  disabled_rules:
    # The log is listed and watched. A single event has nothing more to show.
    - core::0121::resource-must-support-get
    # /v1/events has no parent: it spans all projects and providers.
    - core::0132::http-uri-parent
    - core::0132::request-parent-behavior

# The service mirrors google.iam.v1.IAMPolicy.
- included_paths: [fleetgate/v1/policy_service.proto]
  disabled_rules:
    # SetIamPolicy returns the Policy.
    - core::0136::response-message-name

# These types live at the root, which has no name, or in a project.
- included_paths: [fleetgate/v1/blueprint_service.proto, fleetgate/v1/guardrail_service.proto, fleetgate/v1/rollout_service.proto, fleetgate/v1/webhook_service.proto]
  disabled_rules:
    - core::0132::http-uri-parent
    - core::0132::request-parent-behavior
    - core::0133::http-uri-parent
    - core::0133::request-parent-behavior
    # Revisions and targets are part of their resource, and go with it.
    - core::0135::force-field
    # A list's field is named as its route is: revisions, targets.
    - core::0158::response-plural-first-field

- included_paths: [fleetgate/v1/cluster.proto]
  disabled_rules:
    # BlueprintReference has a name, but is no resource.
    - core::0123::resource-annotation

- included_paths: [fleetgate/v1/guardrail.proto]
  disabled_rules:
    # A guardrail reads {applies_to: NODE_POOL}.
    - core::0140::prepositions

- included_paths: [fleetgate/v1/webhook_service.proto]
  disabled_rules:
    # A secret is text with a prefix, as Standard Webhooks libraries take it.
    - core::0140::base64

# The token says who the caller is, so GetCaller takes no name.
- included_paths: [fleetgate/v1/caller_service.proto]
  disabled_rules:
    - core::0131::http-uri-name
    - core::0131::method-signature
    - core::0131::request-name-required
