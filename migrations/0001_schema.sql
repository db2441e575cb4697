-- +goose Up

-- Rows hold binary protobuf, with columns beside it only for what is locked,
-- joined or filtered on. Names collate as bytes, so that a parent's children are
-- one range of an index and pages have the same order everywhere.

CREATE TABLE projects (
    name   text COLLATE "C" PRIMARY KEY,
    since  timestamptz NOT NULL DEFAULT now(),
    labels jsonb NOT NULL,
    body   bytea NOT NULL,            -- fleetgate.v1.Project
    status bytea NOT NULL DEFAULT ''
);

CREATE TABLE providers (
    name   text COLLATE "C" PRIMARY KEY,
    since  timestamptz NOT NULL DEFAULT now(),
    labels jsonb NOT NULL,
    body   bytea NOT NULL,            -- fleetgate.v1.Provider, less its status
    status bytea NOT NULL DEFAULT ''  -- fleetgate.v1.Provider, only its status
);

-- When a provider may next be called, shared by all replicas.
CREATE TABLE provider_pace (
    provider  text COLLATE "C" PRIMARY KEY REFERENCES providers ON DELETE CASCADE,
    next_time timestamptz NOT NULL,   -- by requests_per_second
    rest_time timestamptz NOT NULL    -- by the platform's Retry-After
);

-- Clusters, node pools and templates. The row of a cluster or template is the
-- lock for itself, its pools and their unfinished operations.
CREATE TABLE resources (
    type         text COLLATE "C" NOT NULL,
    name         text COLLATE "C" NOT NULL,
    uid          uuid NOT NULL UNIQUE,
    cluster_uid  uuid CONSTRAINT resources_cluster REFERENCES resources (uid) DEFERRABLE INITIALLY DEFERRED,
    project      text COLLATE "C" NOT NULL CONSTRAINT resources_project REFERENCES projects,
    provider     text COLLATE "C" NOT NULL CONSTRAINT resources_provider REFERENCES providers,
    location     text NOT NULL,
    kind         text NOT NULL,
    upstream_key text COLLATE "C" CONSTRAINT resources_upstream_key UNIQUE,
    standing     text NOT NULL,       -- the state, apart from an unfinished delete
    deleting     boolean NOT NULL,
    reconciling  boolean NOT NULL,
    drifted      boolean NOT NULL,
    labels       jsonb NOT NULL,
    templates    text[],              -- those that its spec names, applied or queued
    version_key  bigint[],            -- the numbers in status.version
    etag         text NOT NULL,
    generation   bigint NOT NULL,
    create_time  timestamptz NOT NULL,
    update_time  timestamptz NOT NULL,
    fields       bytea NOT NULL,      -- the resource's message: what clients can write
    status       bytea NOT NULL,      -- fleetgate.record.v1.Status
    applied      bytea,               -- the same message: the applied spec; NULL if that in fields
    observed     bytea,               -- the same message: the platform's last answer
    CONSTRAINT resources_name PRIMARY KEY (type, name)
);
CREATE INDEX resources_by_cluster ON resources (cluster_uid) WHERE cluster_uid IS NOT NULL;
CREATE INDEX resources_by_label ON resources USING gin (labels jsonb_path_ops);
CREATE INDEX resources_by_template ON resources USING gin (templates) WHERE templates IS NOT NULL;
CREATE INDEX resources_by_project ON resources (project);
CREATE INDEX resources_by_provider ON resources (provider);

-- Each label's resources in name order, for pages of one label. resources_by_label
-- has no order, and serves alternatives.
CREATE TABLE resource_labels (
    label text COLLATE "C",           -- key=value; neither can hold a =
    type  text COLLATE "C",
    name  text COLLATE "C",
    PRIMARY KEY (label, type, name)
);

-- +goose StatementBegin
CREATE FUNCTION index_labels() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_OP <> 'INSERT' THEN
        DELETE FROM resource_labels
        WHERE label = ANY (ARRAY(SELECT key || '=' || value FROM jsonb_each_text(OLD.labels))) AND type = OLD.type AND name = OLD.name;
    END IF;
    INSERT INTO resource_labels SELECT key || '=' || value, NEW.type, NEW.name FROM jsonb_each_text(NEW.labels);
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER index_labels AFTER INSERT OR DELETE ON resources
    FOR EACH ROW EXECUTE FUNCTION index_labels();
CREATE TRIGGER index_changed_labels AFTER UPDATE ON resources
    FOR EACH ROW WHEN (OLD.labels <> NEW.labels) EXECUTE FUNCTION index_labels();

CREATE TABLE operations (
    uid          uuid PRIMARY KEY,
    seq          bigint GENERATED ALWAYS AS IDENTITY, -- drawn under the root's lock: the queue's order
    project      text COLLATE "C" NOT NULL,
    target       text COLLATE "C" NOT NULL,
    target_uid   uuid NOT NULL,
    root_uid     uuid NOT NULL,
    provider     text COLLATE "C" NOT NULL,
    verb         text NOT NULL,
    labels       jsonb NOT NULL,      -- the target's at the time, for when it is gone
    phase        text NOT NULL,
    create_time  timestamptz NOT NULL,
    end_time     timestamptz,
    due_time     timestamptz,         -- when a worker is next wanted; NULL while it waits for no clock
    epoch        bigint NOT NULL,
    lease_time   timestamptz NOT NULL,
    metadata     bytea NOT NULL,      -- fleetgate.v1.OperationMetadata
    work         bytea NOT NULL,      -- fleetgate.record.v1.Work
    outcome      bytea                -- google.longrunning.Operation: only its error or response
) WITH (autovacuum_vacuum_scale_factor = 0.02); -- A few rows of a long history change all the time.
CREATE UNIQUE INDEX operations_by_seq ON operations (seq);
CREATE INDEX operations_by_project ON operations (project, seq);
CREATE INDEX operations_by_target ON operations (target, seq);
CREATE INDEX operations_unfinished ON operations (root_uid, project) WHERE end_time IS NULL;
CREATE INDEX operations_due ON operations (provider, due_time) WHERE due_time IS NOT NULL;
CREATE INDEX operations_by_age ON operations (end_time) WHERE end_time IS NOT NULL;

-- The first answer to each request id.
CREATE TABLE requests (
    caller      text NOT NULL,
    id          text NOT NULL,
    digest      bytea NOT NULL,
    response    bytea NOT NULL,       -- the RPC's response; of an operation, only the name
    create_time timestamptz NOT NULL DEFAULT now(),
    CONSTRAINT requests_id PRIMARY KEY (caller, id)
);
CREATE INDEX requests_by_age ON requests USING brin (create_time);
