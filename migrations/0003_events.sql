-- +goose Up

-- Events arrive here, in the transaction of what they tell. Sequence order is
-- not commit order, so nothing pages or watches by this seq: a publisher moves
-- the committed rows to events.
CREATE TABLE new_events (
    seq       bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    time      timestamptz NOT NULL,
    project   text COLLATE "C" NOT NULL,
    target    text COLLATE "C" NOT NULL,
    type      text NOT NULL,
    actor     text NOT NULL,
    operation text COLLATE "C" NOT NULL,
    labels    jsonb NOT NULL,         -- the target's, at the time
    body      bytea NOT NULL          -- fleetgate.v1.Event
) WITH (vacuum_truncate = false); -- It fills again at once, and truncating it would block every write.

-- The audit log. Positions have no gaps, and become visible in order.
CREATE TABLE events (
    position  bigint PRIMARY KEY,
    time      timestamptz NOT NULL,
    project   text COLLATE "C" NOT NULL,
    target    text COLLATE "C" NOT NULL,
    type      text NOT NULL,
    actor     text NOT NULL,
    operation text COLLATE "C" NOT NULL,
    labels    jsonb NOT NULL,
    body      bytea NOT NULL
);
CREATE INDEX events_by_project ON events (project, position);
CREATE INDEX events_by_target ON events (target, position);
CREATE INDEX events_by_operation ON events (operation) WHERE operation <> '';
CREATE INDEX events_by_time ON events USING brin (time) WITH (autosummarize = on);

-- The log holds the positions above horizon, up to head.
CREATE TABLE event_log (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- Is in every resume token, so a new one voids them all.
    epoch    uuid NOT NULL DEFAULT gen_random_uuid(),
    head     bigint NOT NULL DEFAULT 0,
    horizon  bigint NOT NULL DEFAULT 0
);
INSERT INTO event_log DEFAULT VALUES;
