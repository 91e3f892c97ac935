-- Times are milliseconds since 1970, and days are counted from then too, in UTC.
-- An id is a hash of what its row says, and holds within one member's rows.

CREATE SCHEMA pawtrail;

-- One row.
CREATE TABLE pawtrail.setup (
  version integer NOT NULL,
  member_role name NOT NULL,
  viewer_role name NOT NULL,
  -- No sum holds prompts from both sides of one of these sizes. Rates that change at another are read call by call.
  bands bigint[] NOT NULL DEFAULT '{100000, 199999, 200000, 256000, 272000}'
);

-- A push locks its member's row, so that one member's machines take turns.
CREATE TABLE pawtrail.member (member text COLLATE "C" PRIMARY KEY, pushed timestamptz NOT NULL, tombstones bytea);

-- What the member's ledgers observed. A push reads these two, to settle all of the member's machines together.
CREATE TABLE pawtrail.source (
  member text COLLATE "C",
  id bigint,
  generation bigint NOT NULL,
  digest bigint NOT NULL,
  agent text NOT NULL,
  machine text NOT NULL,
  lacks_counts boolean NOT NULL, -- it tells of calls whose counts the agent did not store, which reports note
  PRIMARY KEY (member, id)
);
CREATE INDEX ON pawtrail.source (member, machine, agent) WHERE lacks_counts;
CREATE TABLE pawtrail.parcel (member text COLLATE "C" NOT NULL, source bigint NOT NULL, records bytea NOT NULL);
CREATE INDEX ON pawtrail.parcel (member, source);

-- What counts.
CREATE TABLE pawtrail.class (
  member text COLLATE "C",
  id bigint,
  machine text NOT NULL,
  agent text NOT NULL,
  project text,
  provider text,
  model text,
  speed text,
  service_tier text,
  region text,
  is_coarse boolean NOT NULL,
  doubt smallint,
  PRIMARY KEY (member, id)
);
CREATE TABLE pawtrail.thread (
  member text COLLATE "C",
  id bigint,
  session text NOT NULL,
  subagent text,
  PRIMARY KEY (member, id)
);
CREATE TABLE pawtrail.day (
  member text COLLATE "C",
  day integer CHECK (day BETWEEN 0 AND 2567655),
  digest bigint NOT NULL,
  PRIMARY KEY (member, day)
);

-- Members' rows are added up together, so no row may break such a sum, or have it priced as what it is not.
CREATE FUNCTION pawtrail.is_sound(
  shape smallint, input int8, cache_read int8, cache_write int8, cache_write_1h int8, output int8, reasoning int8,
  web_searches int8, reported_tokens int8, microcredits int8, unsplit_tokens int8, microyuan int8,
  reported_cost numeric
) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
  SELECT (input | cache_read | cache_write | cache_write_1h | output | reasoning | coalesce(web_searches, 0)
      | coalesce(reported_tokens, 0) | coalesce(microcredits, 0) | coalesce(unsplit_tokens, 0)
      | coalesce(microyuan, 0)) >> 53 = 0
    AND cache_write_1h <= cache_write AND reasoning <= output AND coalesce(reported_cost, 0) BETWEEN 0 AND 1e9
    AND shape = (coalesce(reported_tokens, 0) > 0)::int + 2 * (coalesce(reported_cost, 0) > 0)::int + 4 * (input > 0)::int
      + 8 * (cache_read > 0)::int + 16 * (cache_write > cache_write_1h)::int + 32 * (cache_write_1h > 0)::int
      + 64 * (output > 0)::int + 128 * (coalesce(web_searches, 0) > 0)::int
$$;

CREATE TABLE pawtrail.call (
  at bigint NOT NULL,
  class bigint NOT NULL,
  thread bigint NOT NULL,
  input bigint NOT NULL,
  cache_read bigint NOT NULL,
  cache_write bigint NOT NULL,
  cache_write_1h bigint NOT NULL,
  output bigint NOT NULL,
  reasoning bigint NOT NULL,
  day integer NOT NULL,
  -- A bit for each thing that the call has any of. A missing rate leaves all calls of one shape unpriced, or none.
  shape smallint NOT NULL,
  key bytea NOT NULL,
  member text COLLATE "C" NOT NULL,
  web_searches bigint,
  reported_tokens bigint,
  microcredits bigint,
  unsplit_tokens bigint,
  microyuan bigint,
  reported_cost numeric(25, 15),
  PRIMARY KEY (key, member),
  CONSTRAINT in_bounds CHECK (
    length(key) = 16 AND at >= 0 AND day = at / 86400000 AND pawtrail.is_sound(
      shape, input, cache_read, cache_write, cache_write_1h, output, reasoning,
      web_searches, reported_tokens, microcredits, unsplit_tokens, microyuan, reported_cost
    )
  )
);
CREATE INDEX ON pawtrail.call (day, member);

-- Calls of one class, shape and band, within one quarter of an hour.
CREATE TABLE pawtrail.quarter_sum (
  at bigint NOT NULL, -- of the first call
  last bigint NOT NULL,
  class bigint NOT NULL,
  calls bigint NOT NULL,
  prompt bigint NOT NULL, -- the largest
  input bigint NOT NULL,
  cache_read bigint NOT NULL,
  cache_write bigint NOT NULL,
  cache_write_1h bigint NOT NULL,
  output bigint NOT NULL,
  reasoning bigint NOT NULL,
  day integer NOT NULL,
  shape smallint NOT NULL,
  member text COLLATE "C" NOT NULL,
  web_searches bigint,
  reported_tokens bigint,
  microcredits bigint,
  unsplit_tokens bigint,
  microyuan bigint,
  reported_cost numeric,
  CONSTRAINT in_bounds CHECK (
    at >= 0 AND at / 86400000 >= day AND last >= at AND last / 86400000 < day + 31
    AND calls BETWEEN 1 AND 1e12 AND prompt >= 0 AND pawtrail.is_sound(
      shape, input, cache_read, cache_write, cache_write_1h, output, reasoning,
      web_searches, reported_tokens, microcredits, unsplit_tokens, microyuan, reported_cost
    )
  )
);
CREATE INDEX ON pawtrail.quarter_sum (day, member);

-- The same, within one day.
CREATE TABLE pawtrail.day_sum (LIKE pawtrail.quarter_sum INCLUDING ALL);

-- The same, from a month's second day, which is its `day`, to its last but one. In every zone, those are in the month.
CREATE TABLE pawtrail.month_sum (LIKE pawtrail.quarter_sum INCLUDING ALL);

CREATE FUNCTION pawtrail.sum_again(whose text, days integer[]) RETURNS void
LANGUAGE plpgsql SET plan_cache_mode = force_custom_plan SET jit = off AS $$
DECLARE
  bands bigint[] := (SELECT bands FROM pawtrail.setup);
  second_day integer;
  last_day integer;
BEGIN
  DELETE FROM pawtrail.quarter_sum WHERE member = whose COLLATE "C" AND day = ANY (days);
  DELETE FROM pawtrail.day_sum WHERE member = whose COLLATE "C" AND day = ANY (days);
  WITH quarter AS (
    INSERT INTO pawtrail.quarter_sum
    SELECT min(at), max(at), class, count(*), max(input + cache_read + cache_write),
      sum(input), sum(cache_read), sum(cache_write), sum(cache_write_1h), sum(output), sum(reasoning), day, shape, whose,
      sum(web_searches), sum(reported_tokens), sum(microcredits), sum(unsplit_tokens), sum(microyuan), sum(reported_cost)
    FROM pawtrail.call WHERE member = whose COLLATE "C" AND day = ANY (days)
    GROUP BY day, at / 900000, class, shape, width_bucket(input + cache_read + cache_write - 1, bands) ORDER BY day
    RETURNING *
  )
  INSERT INTO pawtrail.day_sum
  SELECT min(at), max(last), class, sum(calls), max(prompt),
    sum(input), sum(cache_read), sum(cache_write), sum(cache_write_1h), sum(output), sum(reasoning), day, shape, whose,
    sum(web_searches), sum(reported_tokens), sum(microcredits), sum(unsplit_tokens), sum(microyuan), sum(reported_cost)
  FROM quarter GROUP BY day, class, shape, width_bucket(prompt - 1, bands) ORDER BY day;

  FOR second_day, last_day IN
    SELECT DISTINCT start::date - date 'epoch' + 1, (start + interval '1 month')::date - date 'epoch' - 1
    FROM unnest(days) AS changed, date_trunc('month', (date 'epoch' + changed)::timestamp) AS start
  LOOP
    DELETE FROM pawtrail.month_sum WHERE member = whose COLLATE "C" AND day = second_day;
    INSERT INTO pawtrail.month_sum
    SELECT min(at), max(last), class, sum(calls), max(prompt), sum(input), sum(cache_read), sum(cache_write),
      sum(cache_write_1h), sum(output), sum(reasoning), second_day, shape, whose,
      sum(web_searches), sum(reported_tokens), sum(microcredits), sum(unsplit_tokens), sum(microyuan), sum(reported_cost)
    FROM pawtrail.day_sum WHERE member = whose COLLATE "C" AND day >= second_day AND day < last_day
    GROUP BY class, shape, width_bucket(prompt - 1, bands);
  END LOOP;
END $$;

-- The calls that more than one member holds. Only the trigger below writes it, since it alone sees everyone's.
CREATE TABLE pawtrail.shared (
  at bigint NOT NULL,
  class bigint NOT NULL,
  thread bigint NOT NULL,
  day integer NOT NULL,
  key bytea,
  member text COLLATE "C",
  PRIMARY KEY (key, member)
);

-- Each key is looked up in the index, however large a push is, so that its cost does not grow with the team.
CREATE FUNCTION pawtrail.flag_shared() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET enable_hashjoin = off SET enable_mergejoin = off SET enable_seqscan = off
SET jit = off AS $$
BEGIN
  -- Two pushes at once would not see each other's calls.
  PERFORM FROM pawtrail.setup FOR UPDATE;
  IF TG_OP = 'INSERT' THEN
    INSERT INTO pawtrail.shared
    SELECT at, class, thread, day, key, member FROM pawtrail.call WHERE key IN (
      SELECT key FROM changed
      WHERE EXISTS (SELECT FROM pawtrail.call other WHERE other.key = changed.key AND other.member <> changed.member)
    ) ON CONFLICT DO NOTHING;
  ELSE
    DELETE FROM pawtrail.shared USING changed WHERE shared.key = changed.key
      AND (shared.member = changed.member OR (SELECT count(*) FROM pawtrail.call WHERE call.key = changed.key) < 2);
  END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER inserted AFTER INSERT ON pawtrail.call
REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION pawtrail.flag_shared();
CREATE TRIGGER deleted AFTER DELETE ON pawtrail.call
REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION pawtrail.flag_shared();
REVOKE ALL ON FUNCTION pawtrail.flag_shared FROM PUBLIC;

-- Roles belong to the whole cluster, so each database has its own. `session_user` is what SET ROLE cannot change.
DO $$
DECLARE
  ending text := CASE current_database() WHEN 'pawtrail' THEN '' ELSE '_' || current_database() END;
  member_role name := 'pawtrail_member' || ending;
  viewer_role name := 'pawtrail_viewer' || ending;
  each_name name;
BEGIN
  IF member_role::text <> 'pawtrail_member' || ending THEN
    RAISE 'the name of the database is too long to name its roles after';
  END IF;
  FOREACH each_name IN ARRAY ARRAY[member_role, viewer_role] LOOP
    IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = each_name) THEN
      EXECUTE format('CREATE ROLE %I', each_name);
    END IF;
  END LOOP;
  INSERT INTO pawtrail.setup VALUES (0, member_role, viewer_role);

  GRANT USAGE ON SCHEMA pawtrail TO PUBLIC;
  GRANT SELECT ON pawtrail.setup TO PUBLIC;
  EXECUTE format('GRANT TEMPORARY ON DATABASE %I TO %I', current_database(), member_role);
  FOR each_name IN SELECT tablename FROM pg_tables WHERE schemaname = 'pawtrail' AND tablename <> 'setup' LOOP
    EXECUTE format('
      ALTER TABLE pawtrail.%1$I ENABLE ROW LEVEL SECURITY;
      CREATE POLICY own ON pawtrail.%1$I TO %2$I USING (member = session_user::text);
      CREATE POLICY everyones ON pawtrail.%1$I FOR SELECT TO %3$I USING (true);
      GRANT SELECT, INSERT, DELETE ON pawtrail.%1$I TO %2$I;
      GRANT SELECT ON pawtrail.%1$I TO %3$I', each_name, member_role, viewer_role);
  END LOOP;
  EXECUTE format('
    GRANT UPDATE ON pawtrail.member TO %1$I;
    REVOKE INSERT, DELETE ON pawtrail.shared FROM %1$I', member_role);
END $$;
