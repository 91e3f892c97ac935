-- A made-up team: :members members and :calls calls, all in December 2026.
--
-- A member works nine hours of every day, at a time of their own, on two machines and five projects. A session has 100
-- calls, on one of three models with a fifth on Haiku, and its prompt grows from 15,000 to over 200,000 tokens.
-- The calls are written here, since 200 homes of logs would not fit. The sums are made as a push makes them.

SET synchronous_commit = off;
SET maintenance_work_mem = '1GB';
SET work_mem = '64MB';
SELECT setseed(0.5);

CREATE TEMPORARY TABLE person AS
SELECT number, format('member%s', number) COLLATE "C" AS member FROM generate_series(1, :members) number;

INSERT INTO pawtrail.class (member, id, machine, agent, project, model, is_coarse)
SELECT member, number * 100 + machine * 20 + project * 4 + model, 'machine' || machine, 'claude', 'project' || project,
  (ARRAY['claude-opus-4-6', 'claude-sonnet-4-6', 'claude-sonnet-4-5', 'claude-haiku-4-5'])[model + 1], false
FROM person, generate_series(0, 1) machine, generate_series(0, 4) project, generate_series(0, 3) model;

-- `earlier` counts the member's sessions before this one.
CREATE TEMPORARY TABLE session AS
SELECT member, number * 1000000 + earlier AS thread, earlier * 100 AS first_call, number % 15 AS first_hour,
  number * 100 + (random() < 0.3)::int * 20 + floor(random() * 5)::int * 4 AS place, floor(random() * 3)::int AS model
FROM generate_series(0, :calls / :members / 100 - 1) earlier, person ORDER BY earlier, number;
INSERT INTO pawtrail.thread SELECT member, thread, md5(thread::text)::uuid FROM session;

-- Building the indexes afterwards is several times as fast. Random keys leave a growing index about 70% full.
ALTER TABLE pawtrail.call DISABLE TRIGGER USER, DROP CONSTRAINT call_pkey;
DROP INDEX pawtrail.call_day_member_idx;
INSERT INTO pawtrail.call
SELECT at, place + CASE WHEN step % 5 = 4 THEN 3 ELSE model END, thread, 1 + step % 7,
  CASE WHEN step = 0 THEN 0 ELSE 15000 + step * 2000 END, written, written * (thread % 2), output, 0, at / 86400000,
  4 + 64 + (step > 0)::int * 8 + 16 * (1 + thread % 2), int8send(hashint8extended(at, thread)) || int8send(at), member
FROM (
  SELECT *, 1796083200000 + worked / 32400000 * 86400000 + first_hour * 3600000 + worked % 32400000 AS at
  FROM (
    SELECT *, (first_call + step) * (31 * 32400000::int8) / (:calls / :members) AS worked,
      200 + (random() * 3000)::int AS written, 20 + (random() * 900)::int AS output
    FROM session, generate_series(0, 99) step
  ) drawn
) timed;
ALTER TABLE pawtrail.call ENABLE TRIGGER USER, ADD PRIMARY KEY (key, member) WITH (fillfactor = 70);
CREATE INDEX ON pawtrail.call (day, member);
ANALYZE pawtrail.call;

INSERT INTO pawtrail.day SELECT member, day, 0 FROM person, generate_series(20788, 20818) day;
SELECT count(pawtrail.sum_again(member, ARRAY(SELECT generate_series(20788, 20818)))) FROM person;
VACUUM ANALYZE;
CHECKPOINT;
