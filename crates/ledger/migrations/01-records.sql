CREATE TABLE ledger (id TEXT NOT NULL, machine TEXT NOT NULL) STRICT;

CREATE TABLE source (
  id INTEGER PRIMARY KEY,    -- a hash of agent and path
  agent TEXT NOT NULL,
  path TEXT NOT NULL,
  revision INTEGER NOT NULL, -- raised by every save, so that two scans cannot undo each other
  generation INTEGER NOT NULL, -- raised when records are replaced or corrected
  bookmark BLOB NOT NULL
) STRICT;

CREATE TABLE segment (
  id INTEGER PRIMARY KEY,
  source INTEGER NOT NULL,
  records BLOB NOT NULL
) STRICT;
CREATE INDEX segment_by_source ON segment (source);

-- Resolved when a working directory is first seen, since worktrees get deleted.
CREATE TABLE project (cwd TEXT PRIMARY KEY, repository TEXT NOT NULL) STRICT, WITHOUT ROWID;

-- One row at most: the usage that the user had removed.
CREATE TABLE tombstones (id INTEGER PRIMARY KEY CHECK (id = 1), packed BLOB NOT NULL) STRICT;
