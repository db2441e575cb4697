-- +goose Up

-- An operation rewrites its cluster's row several times. If the new version fits in the same page,
-- Postgres touches none of the table's indexes. This applies to new pages, and rewrites nothing.
ALTER TABLE resources SET (fillfactor = 75);
