CREATE TABLE ledger (
  id TEXT NOT NULL,
  machine TEXT NOT NULL,
  -- As of when the id was last used, since a copy elsewhere must not send under the same.
  file TEXT,
  place TEXT, -- a hash of the host's name and the home
  name TEXT
) STRICT;

-- Further homes, and the homes of other ledgers. This ledger's own home is 0, and has no row.
CREATE TABLE machine (
  id INTEGER PRIMARY KEY, -- a hash of ledger and home
  packed BLOB NOT NULL,
  heard INTEGER NOT NULL  -- when its own ledger wrote the latest bundle that has come here; 0 for a further home
) STRICT;

CREATE TABLE source (
  id INTEGER PRIMARY KEY,    -- a hash of agent and path, and for an imported one of its ledger
  agent TEXT NOT NULL,
  path TEXT NOT NULL,
  revision INTEGER NOT NULL, -- raised by every save, so that two scans cannot undo each other
  generation INTEGER NOT NULL, -- raised when records are replaced or corrected
  bookmark BLOB NOT NULL,    -- for an imported one, empty unless it lacks counts
  machine INTEGER            -- only for an imported one; the path says which home any other is in
) STRICT;

CREATE TABLE segment (
  id INTEGER PRIMARY KEY,
  source INTEGER NOT NULL,
  records BLOB NOT NULL
) STRICT;

-- Resolved when a working directory is first seen, since worktrees get deleted.
CREATE TABLE project (
  machine INTEGER,
  cwd TEXT,
  repository TEXT NOT NULL,
  PRIMARY KEY (machine, cwd)
) STRICT, WITHOUT ROWID;

-- The usage that the user had removed. Its one row is always there, so that a loss of it shows.
CREATE TABLE tombstones (id INTEGER PRIMARY KEY CHECK (id = 1), packed BLOB NOT NULL) STRICT;
INSERT INTO tombstones VALUES (1, x'');

-- The keys of messages that a bundle says were forgotten, for a history that begins only later.
CREATE TABLE forgotten_message (key INTEGER PRIMARY KEY) STRICT;

-- What each recovery from damage kept and lost.
CREATE TABLE recovery (packed BLOB NOT NULL) STRICT;

-- Indexes come last, as after a VACUUM, so that recovery knows where each table begins even without the first page.
CREATE INDEX segment_by_source ON segment (source);
