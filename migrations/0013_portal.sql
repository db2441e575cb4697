-- +goose NO TRANSACTION
-- +goose Up

-- What lists filter on and summaries count. This runs outside a transaction, so each statement can run twice.
--
-- The first release knows none of these columns. For its rows, those that exist and those that it
-- writes during an upgrade, Postgres reads the values out of the protobuf. That is slow, so later
-- releases write the columns themselves.

-- proto_field returns a field of an encoded message, or NULL: a string or message as it is, and a varint as its digits.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION proto_field(message bytea, wanted integer) RETURNS bytea LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE AS $$
DECLARE
    bytes  bytea := message || '';  -- decompressed once
    pos    integer := 0;
    tag    bigint;                  -- NULL while the next varint is a tag
    varint bigint := 0;
    shift  integer := 0;
BEGIN
    WHILE pos < length(bytes) LOOP
        varint := varint | ((get_byte(bytes, pos) & 127)::bigint << shift);
        shift := shift + 7;
        pos := pos + 1;
        CONTINUE WHEN get_byte(bytes, pos - 1) > 127;
        IF tag IS NULL AND varint & 7 IN (0, 2) THEN
            tag := varint;
        ELSIF tag IS NULL THEN -- A number of 64 or 32 bits.
            pos := pos + CASE varint & 7 WHEN 1 THEN 8 ELSE 4 END;
        ELSIF tag & 7 = 2 AND varint NOT BETWEEN 0 AND length(bytes) - pos THEN
            RETURN NULL; -- The message is damaged.
        ELSIF tag >> 3 = wanted THEN
            RETURN CASE tag & 7 WHEN 0 THEN varint::text::bytea ELSE substring(bytes FROM pos + 1 FOR varint::integer) END;
        ELSE
            pos := pos + CASE tag & 7 WHEN 0 THEN 0 ELSE varint END;
            tag := NULL;
        END IF;
        varint := 0;
        shift := 0;
    END LOOP;
    RETURN NULL;
END $$;
-- +goose StatementEnd

-- proto_text is proto_field for ASCII. It escapes any other byte, and so never fails.
CREATE OR REPLACE FUNCTION proto_text(message bytea, wanted integer) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN encode(proto_field(message, wanted), 'escape');

-- Resources

ALTER TABLE resources
    ADD COLUMN IF NOT EXISTS mode text COLLATE "C",            -- management.mode
    ADD COLUMN IF NOT EXISTS version text COLLATE "C",         -- status.version
    ADD COLUMN IF NOT EXISTS node_count integer,               -- status.node_count
    ADD COLUMN IF NOT EXISTS writes bigint NOT NULL DEFAULT 0; -- raised by each update that sets the three above

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION fill_resource_columns() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE resources SET
        mode = coalesce((ARRAY['MANAGE', 'OBSERVE', 'PAUSED'])[proto_text(proto_field(fields, 10), 1)::integer], 'MODE_UNSPECIFIED'),
        version = proto_text(status, 6), node_count = proto_text(status, 7)::integer
    WHERE uid = NEW.uid;
    RETURN NULL;
END $$;
-- +goose StatementEnd

CREATE OR REPLACE TRIGGER fill_columns AFTER INSERT ON resources
    FOR EACH ROW WHEN (NEW.mode IS NULL) EXECUTE FUNCTION fill_resource_columns();
CREATE OR REPLACE TRIGGER fill_changed_columns AFTER UPDATE OF status ON resources
    FOR EACH ROW WHEN (OLD.writes = NEW.writes) EXECUTE FUNCTION fill_resource_columns();

-- Each row is locked on its own and for a moment, so this can neither hold up a replica nor deadlock with one.
-- +goose StatementBegin
DO $$
DECLARE
    unfilled uuid;
BEGIN
    FOR unfilled IN SELECT uid FROM resources WHERE mode IS NULL LOOP
        SET LOCAL synchronous_commit = off;
        UPDATE resources SET status = status WHERE uid = unfilled;
        COMMIT;
    END LOOP;
END $$;
-- +goose StatementEnd

-- A build that was interrupted leaves an invalid index, so any earlier one is dropped first.
-- The state and reconciling have no index: they change with every operation, whose updates would then have to add to all indexes.
DROP INDEX CONCURRENTLY IF EXISTS resources_by_age;
-- Every row meets this condition. It keeps Postgres from looking for a name here, which would read a whole type.
CREATE INDEX CONCURRENTLY resources_by_age ON resources (type, create_time, name) WHERE create_time > '-infinity';
DROP INDEX CONCURRENTLY IF EXISTS resources_by_mode;
CREATE INDEX CONCURRENTLY resources_by_mode ON resources (mode, type, name) WHERE mode <> 'MANAGE';
DROP INDEX CONCURRENTLY IF EXISTS resources_drifted;
CREATE INDEX CONCURRENTLY resources_drifted ON resources (type, name) WHERE drifted;
DROP INDEX CONCURRENTLY IF EXISTS resources_expiring;
CREATE INDEX CONCURRENTLY resources_expiring ON resources (type, name, expire_time) WHERE expire_time IS NOT NULL;

-- Operations

-- It stays NULL in the first release's rows, until they are pruned. A filter reads their metadata instead.
ALTER TABLE operations ADD COLUMN IF NOT EXISTS requester text;

-- An outcome has one field. An error is the tag 0x22, a length of up to three bytes, and then the code, which is 0x0801 for CANCELLED.
CREATE OR REPLACE FUNCTION is_failure(outcome bytea) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN substring(outcome FOR 1) = '\x22' AND position('\x0801' IN substring(outcome FROM 3 FOR 4)) = 0;

DROP INDEX CONCURRENTLY IF EXISTS operations_failed;
CREATE INDEX CONCURRENTLY operations_failed ON operations (seq) WHERE is_failure(outcome);
-- An operation enters it only once, as it ends. operations_unfinished has the others.
DROP INDEX CONCURRENTLY IF EXISTS operations_by_create_time;
CREATE INDEX CONCURRENTLY operations_by_create_time ON operations (create_time, seq) WHERE end_time IS NOT NULL;

-- Events

ALTER TABLE events ADD COLUMN IF NOT EXISTS failed boolean NOT NULL DEFAULT false; -- whether it has an error

-- Any release may publish any other's event, so a trigger sets the column. It also gives the last event of a
-- failed operation its error, if that is missing: the outcome, with the tag of Event.error in place of its own.
-- +goose StatementBegin
CREATE OR REPLACE FUNCTION mark_failed_event() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.failed := proto_field(NEW.body, 10) IS NOT NULL;
    IF NOT NEW.failed AND starts_with(proto_text(NEW.body, 8), 'DONE: ') THEN
        NEW.body := NEW.body || coalesce((SELECT '\x52' || substring(outcome FROM 2) FROM operations
            WHERE uid = split_part(NEW.operation, '/', -1)::uuid AND is_failure(outcome)), '');
        NEW.failed := proto_field(NEW.body, 10) IS NOT NULL;
    END IF;
    RETURN NEW;
END $$;
-- +goose StatementEnd

-- An operation that simply succeeds has no message after its phase, and so never gets as far as the function.
CREATE OR REPLACE TRIGGER mark_failed BEFORE INSERT OR UPDATE ON events
    FOR EACH ROW WHEN (NEW.type = 'PHASE_CHANGED' AND position('DONE: '::bytea IN NEW.body) > 0) EXECUTE FUNCTION mark_failed_event();

UPDATE events SET failed = failed
WHERE type = 'PHASE_CHANGED' AND operation <> '' AND operation IN (SELECT project || '/operations/' || uid FROM operations WHERE is_failure(outcome));

DROP INDEX CONCURRENTLY IF EXISTS events_failed;
CREATE INDEX CONCURRENTLY events_failed ON events (position) WHERE failed;
