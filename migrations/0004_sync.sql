-- +goose Up

-- When each provider is next to be read.
CREATE TABLE sync_schedule (
    provider   text COLLATE "C" PRIMARY KEY REFERENCES providers ON DELETE CASCADE,
    start_time timestamptz NOT NULL -- of the latest sync
);

-- When the last sync that read every resource of a kind began. Those that it
-- found unchanged are not rewritten, and take their observe_time from here.
CREATE TABLE synced_kinds (
    provider   text COLLATE "C" NOT NULL REFERENCES providers ON DELETE CASCADE,
    kind       text NOT NULL,
    start_time timestamptz NOT NULL,
    PRIMARY KEY (provider, kind)
);
