package soak

import (
	"github.com/stretchr/testify/assert"
)

// auditLeases has the database note which process writes under each lease.
const auditLeases = `
	CREATE TABLE lease_writers (operation uuid, epoch bigint, process text, PRIMARY KEY (operation, epoch, process));
	CREATE FUNCTION note_lease_writer() RETURNS trigger LANGUAGE plpgsql AS $$
	BEGIN
		INSERT INTO lease_writers VALUES (NEW.uid, NEW.epoch, current_setting('application_name')) ON CONFLICT DO NOTHING;
		RETURN NULL;
	END $$;
	CREATE TRIGGER note_lease_writer AFTER UPDATE ON operations
		FOR EACH ROW WHEN (NEW.lease_time <> OLD.lease_time) EXECUTE FUNCTION note_lease_writer()`

// leaseHolders selects the process that holds each lease.
const leaseHolders = `
	SELECT process FROM lease_writers w JOIN operations o ON (o.uid, o.epoch) = (w.operation, w.epoch)
	WHERE o.end_time IS NULL AND o.lease_time > now()`

// checkFence checks that no worker wrote under another's lease.
func (f *fleet) checkFence() {
	leases := f.sql(`SELECT count(*) FROM lease_writers WHERE process <> ''`)
	assert.NotEqual(f, []string{"0"}, leases)
	assert.Empty(f, f.sql(`SELECT operation FROM lease_writers GROUP BY operation, epoch HAVING count(*) > 1`),
		"fence: a stale worker wrote to these operations")
	f.Logf("%s leases checked for a second writer", leases[0])
}
