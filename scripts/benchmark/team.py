"""Pushing to a team's server, and asking it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .cluster import cluster
from .figures import Figure, median_of, milliseconds
from .track import Track
from .web import USAGE_PAGES, serving

MEMBERS = 200
GROUP_BY = """
SELECT member, model, count(*), sum(input), sum(cache_read), sum(cache_write), sum(cache_write_1h), sum(output)
FROM pawtrail.call JOIN (SELECT member, id AS class, model FROM pawtrail.class) class USING (member, class)
WHERE at >= extract(epoch FROM '2026-12-01 {zone}'::timestamptz)::int8 * 1000
  AND at < extract(epoch FROM '2027-01-01 {zone}'::timestamptz)::int8 * 1000
GROUP BY member, model"""
COLUMNS = ["user", "model", "calls", "inputTokens", "cacheReadTokens", "cacheCreationTokens"]
COLUMNS += ["cacheCreation1hTokens", "outputTokens"]


def questions(track: Track) -> Iterator[Figure]:
    for typed in ["--team", "daily --team", "session --team"]:
        yield track.time(typed if typed[0] != "-" else f"pawtrail {typed}", *typed.split())
    with serving(track, "--team") as browser:
        for place in USAGE_PAGES:
            yield browser.time(f"serve --team {place}", place, track.setup.seconds)


def one_member(track: Track) -> Iterator[Figure]:
    first, again = "team push, the first", "team push, with nothing new"
    with cluster(track.home.parent / "postgres") as server:
        server.renew("pawtrail")
        owner = track.elsewhere("owner", PAWTRAIL_TEAM_URL=server.url("pawtrail"))
        yield owner.time("team init", "team", "init", "--member=ada", once=True)
        track.variables["PAWTRAIL_TEAM_URL"] = server.url("pawtrail", "ada")
        yield track.time(first, "team", "push", once=True)
        yield Figure("the server's size", server.bytes_per_call("pawtrail"), "bytes a call")
        yield track.time(again, "team", "push")
        yield track.time("team push, after a call", "team", "push", before=track.make_a_call)
        if track.checked_totals("--team") != track.checked_totals():
            raise SystemExit("the server and the ledger disagree, so no time counts")
        yield from questions(track)
        yield track.time("export --team", "export", "--team")
        if track.setup.peers:
            server.renew("theirs")
            track.variables["AGENTSVIEW_PG_URL"] = server.url("theirs")
            with track.agentsview():
                track.run("sync", peer="agentsview")
                yield track.time(first, "pg", "push", peer="agentsview", once=True)
                yield track.time(again, "pg", "push", peer="agentsview", least=3)
    track.variables.clear()


def made_up(track: Track, calls: int, folder: Path) -> Iterator[Figure]:
    """Loading it takes minutes, so it stays in `folder`."""
    database = f"team_{calls}"
    with cluster(folder) as server:
        if not server.sql("postgres", "-c", f"SELECT 1 FROM pg_database WHERE datname = '{database}'"):
            server.renew("pawtrail")
            track.run("team", "init", server.url("pawtrail"), "--viewer=vera")
            load = Path(__file__).with_name("made_up_team.sql")
            server.sql("pawtrail", "-v", f"members={MEMBERS}", "-v", f"calls={calls}", "-f", str(load))
            server.sql("postgres", "-c", f"ALTER DATABASE pawtrail RENAME TO {database}")
        track.variables["PAWTRAIL_TEAM_URL"] = server.url(database, "vera")
        for zone in ("UTC", "Asia/Kolkata"):
            month = ("report", "--team", "--since=2026-12", "--until=2026-12", f"--timezone={zone}")
            group_by = partial(server.sql, database, "-c", GROUP_BY.format(zone=zone), role="vera")
            rows = track.json(*month, "--by=user,model")["rows"]
            if sorted([str(row[column]) for column in COLUMNS] for row in rows) != sorted(group_by()):
                raise SystemExit(f"the report and the GROUP BY disagree in {zone}, so no time counts")
            case = f"a month by user and model, in {zone}"
            yield track.time(case, *month, "--by=user,model", "--json", least=3)
            yield Figure(case, median_of(partial(milliseconds, group_by), track.setup.seconds), peer="a plain GROUP BY")
            yield track.time(f"a month by day, in {zone}", *month, "--by=day", "--json")
        yield from questions(track)
        yield Figure("the server's size", server.bytes_per_call(database), "bytes a call")
