-- +goose Up

-- Each replica that has workers rewrites its row twice a second. The table is unlogged, so that
-- a heartbeat waits for no disk or standby. A replica without a row is never taken for lost.
CREATE UNLOGGED TABLE heartbeats (
    replica     bigint PRIMARY KEY,   -- random, and new at each start
    timeout     interval NOT NULL,    -- the silence after which the replica has ended its calls
    beat_time   timestamptz NOT NULL,
    steady_time timestamptz NOT NULL  -- since when its beats have come without a gap
);

-- A replica is lost if it was silent for its timeout while another's beats kept arriving.
-- So a restart or a stall of Postgres, which silences them all, loses none.
CREATE VIEW lost_replicas AS
SELECT replica FROM heartbeats silent WHERE EXISTS (
    SELECT FROM heartbeats witness WHERE witness.beat_time > greatest(witness.steady_time, silent.beat_time) + silent.timeout);

-- holder is the replica whose loss ends the lease early, or 0. The first release raises
-- epoch and leaves these two alone, so holder counts only while holder_epoch = epoch.
ALTER TABLE operations ADD holder bigint NOT NULL DEFAULT 0, ADD holder_epoch bigint NOT NULL DEFAULT 0;
ALTER TABLE tasks ADD holder bigint NOT NULL DEFAULT 0;
