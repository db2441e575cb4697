-- +goose Up

CREATE TABLE installation (
    only_row       boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- Hides the key inside a page token, which may name a resource that the caller cannot see.
    token_key      bytea NOT NULL DEFAULT sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())),
    -- Rises with every change to a policy, so that replicas can tell when their caches are old.
    policy_version bigint NOT NULL DEFAULT 0
);
INSERT INTO installation DEFAULT VALUES;

-- A policy goes with its resource, through whichever reference is set. That of the root has none.
CREATE TABLE policies (
    resource     text COLLATE "C" PRIMARY KEY, -- '' for the root
    project      text COLLATE "C" UNIQUE REFERENCES projects ON DELETE CASCADE,
    provider     text COLLATE "C" UNIQUE REFERENCES providers ON DELETE CASCADE,
    resource_uid uuid UNIQUE REFERENCES resources (uid) ON DELETE CASCADE,
    since        timestamptz NOT NULL,         -- the resource's create time
    members      text[] NOT NULL,
    body         bytea NOT NULL                -- google.iam.v1.Policy
);
CREATE INDEX policies_by_member ON policies USING gin (members);

-- +goose StatementBegin
CREATE FUNCTION count_policy_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE installation SET policy_version = policy_version + 1;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE TRIGGER count_policy_change AFTER INSERT OR UPDATE OR DELETE ON policies
    FOR EACH ROW EXECUTE FUNCTION count_policy_change();
