CREATE TABLE archive (
  epoch TEXT NOT NULL,   -- changes when text is removed, which voids the search index
  excluded TEXT NOT NULL -- the projects that were left out when the sources were read
) STRICT;
INSERT INTO archive VALUES (lower(hex(randomblob(16))), '');

CREATE TABLE source (
  id INTEGER PRIMARY KEY, -- a hash of agent and path
  bookmark BLOB NOT NULL  -- with the tool calls that still wait for a result
) STRICT;

CREATE TABLE thread (
  id INTEGER PRIMARY KEY,
  agent TEXT NOT NULL,
  session TEXT NOT NULL,
  subagent TEXT,
  cwd TEXT,
  project TEXT,
  branch TEXT,
  machine INTEGER NOT NULL -- its key in the ledger
) STRICT;

-- The text of some messages, packed and compressed.
CREATE TABLE block (id INTEGER PRIMARY KEY AUTOINCREMENT, texts BLOB NOT NULL) STRICT;

-- One row for all copies of a message. Its thread, precedence and time are those of the copy that owns it.
CREATE TABLE message (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  key INTEGER NOT NULL UNIQUE,
  thread INTEGER NOT NULL,
  precedence INTEGER NOT NULL,
  at INTEGER NOT NULL,
  role INTEGER NOT NULL,
  tool TEXT,
  call INTEGER, -- for a result, the key of its call
  failed INTEGER NOT NULL,
  block INTEGER NOT NULL -- 0 if its text was lost to damage
) STRICT;

-- Threads that have as good a claim to a message as its owner has.
CREATE TABLE co_owner (thread INTEGER, message INTEGER, PRIMARY KEY (thread, message)) STRICT, WITHOUT ROWID;

-- For a message that several machines hold, each of them, by its key in the ledger.
CREATE TABLE holder (message INTEGER, machine INTEGER, PRIMARY KEY (message, machine)) STRICT, WITHOUT ROWID;

CREATE TABLE edit (message INTEGER, path TEXT, PRIMARY KEY (message, path)) STRICT, WITHOUT ROWID;

CREATE TABLE title (
  agent TEXT,
  session TEXT,
  text TEXT NOT NULL,
  rank INTEGER NOT NULL, -- 0 from the first prompt, 1 by a model, 2 by the user, 3 forgotten
  at INTEGER,            -- for rank 0, when that prompt was; else, for an imported one, when it was sent
  prompt INTEGER,        -- for rank 0, that message's key
  PRIMARY KEY (agent, session)
) STRICT, WITHOUT ROWID;

CREATE TABLE forgotten (key INTEGER PRIMARY KEY) STRICT;

-- What each recovery from damage kept and lost.
CREATE TABLE recovery (packed BLOB NOT NULL) STRICT;

-- Indexes come last, as after a VACUUM, so that recovery knows where each table begins even without the first page.
CREATE INDEX message_by_thread ON message (thread, at);
CREATE INDEX co_owner_by_message ON co_owner (message);
