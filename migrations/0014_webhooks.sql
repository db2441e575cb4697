-- +goose Up

CREATE TABLE webhooks (
    name    text COLLATE "C" PRIMARY KEY,
    project text COLLATE "C" CONSTRAINT webhooks_project REFERENCES projects ON DELETE CASCADE, -- NULL at the root
    since   timestamptz NOT NULL DEFAULT now(),
    labels  jsonb NOT NULL,
    body    bytea NOT NULL,            -- fleetgate.v1.Webhook
    status  bytea NOT NULL DEFAULT '', -- the same, with only its status

    -- Its cursor in the event log. The transaction that inserts the row sets it.
    log_epoch uuid,
    position  bigint,
    replays   bigint NOT NULL DEFAULT 0,  -- how often the cursor was moved by something other than a delivery
    refusals  integer NOT NULL DEFAULT 0, -- how often the receiver has refused the next event

    previous_secret_version integer NOT NULL DEFAULT 0,
    key_id                  text NOT NULL DEFAULT '', -- tells which key its secret was last revealed under

    -- These repeat the body and the status, so that one query finds the webhooks that have work.
    due_time  timestamptz, -- NULL while it is disabled
    failing   boolean NOT NULL DEFAULT false,
    save_time timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX webhooks_by_project ON webhooks (project, name);
