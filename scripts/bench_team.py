#!/usr/bin/env python3
"""Time `team push` beside `agentsview pg push`, and a team's monthly report beside a plain GROUP BY.

It starts a cluster of Debian's PostgreSQL on loopback, in FOLDER. The report's made-up team stays there, so a second
run only measures. Each program gets an empty environment and a scratch home. Needs Debian's postgresql and time.
"""

import argparse
import json
import os
import pwd
import shutil
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

LOAD = Path(__file__).with_name("bench_team.sql")
MONTH = "2026-12"
GROUP_BY = """
SELECT member, model, count(*), sum(input), sum(cache_read), sum(cache_write), sum(cache_write_1h), sum(output)
FROM pawtrail.call JOIN (SELECT member, id AS class, model FROM pawtrail.class) class USING (member, class)
WHERE at >= extract(epoch FROM '2026-12-01 {zone}'::timestamptz)::int8 * 1000
  AND at < extract(epoch FROM '2027-01-01 {zone}'::timestamptz)::int8 * 1000
GROUP BY member, model"""
FIGURES = ["user", "model", "calls", "inputTokens", "cacheReadTokens", "cacheCreationTokens"]
FIGURES += ["cacheCreation1hTokens", "outputTokens"]
SIZES = """
SELECT relname, round(pg_total_relation_size(oid) / (SELECT count(*) FROM pawtrail.call)::numeric, 1) FROM pg_class
WHERE relnamespace = 'pawtrail'::regnamespace AND relkind = 'r' ORDER BY 2 DESC"""


def run(command: list[str], home: Path, **variables: str) -> str:
    environment = {"HOME": str(home), "PATH": "/usr/bin:/bin", "TZ": "UTC", **variables}
    done = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{command[:4]} exits {done.returncode}: {done.stderr[-500:]}")
    return done.stdout


def seconds(work: Callable[[], object], runs: int, prepare: Callable[[], object] = lambda: None) -> float:
    times = []
    for _ in range(runs):
        prepare()
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


@dataclass
class Cluster:
    folder: Path
    programs: Path
    port: int

    def url(self, database: str, role: str = "postgres") -> str:
        return f"postgres://{role}@127.0.0.1:{self.port}/{database}?sslmode=disable"

    def sql(self, database: str, *arguments: str, role: str = "postgres") -> list[list[str]]:
        psql = [str(self.programs / "psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", self.url(database, role)]
        return [line.split("|") for line in run([*psql, *arguments], self.folder).splitlines()]

    def renew(self, database: str) -> None:
        drop, create = f"DROP DATABASE IF EXISTS {database} WITH (FORCE)", f"CREATE DATABASE {database}"
        self.sql("postgres", "-c", drop, "-c", create)

    def print_sizes(self, database: str) -> None:
        sizes = [(table, float(size)) for table, size in self.sql(database, "-c", SIZES)]
        parts = ", ".join(f"{table} {size}" for table, size in sizes if size >= 0.5)
        print(f"  bytes per call, with indexes: {sum(size for _, size in sizes):.0f} ({parts})")


@contextmanager
def cluster(folder: Path) -> Iterator[Cluster]:
    """With PostgreSQL's default settings."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
    folder.mkdir(parents=True, exist_ok=True)
    user = pwd.getpwnam("nobody") if os.getuid() == 0 else None
    if user:
        os.chown(folder, user.pw_uid, user.pw_gid)

    def as_server(program: str, *arguments: str) -> None:
        owner = ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"] if user else []
        run([*owner, str(programs / program), "-D", "data", *arguments], folder)

    if not (folder / "data").exists():
        as_server("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    as_server("pg_ctl", "start", "-l", "log", "-t", "600", "-o", f"-h 127.0.0.1 -p {port} -k ''")
    try:
        yield Cluster(folder, programs, port)
    finally:
        as_server("pg_ctl", "stop", "-t", "600")


def race_pushes(server: Cluster, pawtrail: str, agentsview: str, logs: Path, runs: int) -> None:
    """Into an empty database, once with nothing read yet and once with each program's own archive up to date."""
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(shutil.copytree(logs, Path(scratch, "home"), symlinks=True))
        ledger, archive = home / ".local/share/pawtrail", home / ".agentsview"

        def ours(*arguments: str) -> str:
            return run([pawtrail, *arguments], home, PAWTRAIL_TEAM_URL=server.url("ours", "ada"))

        def theirs(*arguments: str) -> str:
            quiet = {"AGENTSVIEW_TELEMETRY_ENABLED": "0", "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1"}
            return run([agentsview, *arguments], home, AGENTSVIEW_PG_URL=server.url("theirs"), **quiet)

        def prepare_ours(is_read: bool) -> None:
            server.renew("ours")
            run([pawtrail, "team", "init", "--member", "ada"], home, PAWTRAIL_TEAM_URL=server.url("ours"))
            shutil.rmtree(ledger, ignore_errors=True)
            if is_read:
                ours("daily")

        def prepare_theirs(is_read: bool) -> None:
            theirs("daemon", "stop")
            server.renew("theirs")
            shutil.rmtree(archive, ignore_errors=True)
            if is_read:
                theirs("sync")

        def race(name: str, prepare: list[Callable[[], object]]) -> None:
            we = seconds(lambda: ours("team", "push"), runs, prepare[0])
            they = seconds(lambda: theirs("pg", "push"), 1, prepare[1])
            print(f"  {name}: pawtrail {we:.2f} s, agentsview {they:.2f} s: {they / we:.1f}x", flush=True)

        server.sql("postgres", "-c", "DO $$ BEGIN CREATE ROLE ada LOGIN; EXCEPTION WHEN duplicate_object THEN END $$")
        print("push")
        try:
            race("from the logs", [lambda: prepare_ours(False), lambda: prepare_theirs(False)])
            race("from the archive", [lambda: prepare_ours(True), lambda: prepare_theirs(True)])
            race("nothing new", [lambda: None, lambda: None])
        finally:
            theirs("daemon", "stop")
        local, team = (json.loads(ours("monthly", "--json", *where))["totals"] for where in ([], ["--team"]))
        if local != team:
            raise SystemExit(f"the server has {team}, and the ledger {local}")
        ((sessions,),) = server.sql("theirs", "-c", "SELECT count(*) FROM agentsview.sessions")
        print(
            f"  pawtrail pushed {team['calls']:,} calls; agentsview pushed {int(sessions):,} sessions with their text"
        )
        server.print_sizes("ours")


def race_reports(server: Cluster, pawtrail: str, members: int, calls: int, runs: int) -> None:
    database, home = f"team_{members}_{calls}", server.folder
    if not server.sql("postgres", "-c", f"SELECT 1 FROM pg_database WHERE datname = '{database}'"):
        server.renew("pawtrail")
        server.sql("postgres", "-c", "DO $$ BEGIN CREATE ROLE vera LOGIN; EXCEPTION WHEN duplicate_object THEN END $$")
        run([pawtrail, "team", "init", "--viewer", "vera"], home, PAWTRAIL_TEAM_URL=server.url("pawtrail"))
        server.sql("pawtrail", "-v", f"members={members}", "-v", f"calls={calls}", "-f", str(LOAD))
        server.sql("postgres", "-c", f"ALTER DATABASE pawtrail RENAME TO {database}")
    counts = "SELECT (SELECT sum(calls) FROM pawtrail.day_sum), count(*), (SELECT count(*) FROM pawtrail.day_sum)"
    (held,) = server.sql(database, "-c", f"{counts} FROM pawtrail.quarter_sum")
    print(
        "report over {:,} calls, {:,} quarter sums and {:,} day sums".format(*map(int, held)), f"of {members} members"
    )

    with tempfile.NamedTemporaryFile("r") as peak:

        def report(zone: str, by: str = "user,model") -> str:
            question = ["report", "--team", "--by", by, "--since", MONTH, "--until", MONTH, "-z", zone, "--json"]
            command = ["/usr/bin/time", "-f", "%M", "-o", peak.name, pawtrail, *question]
            return run(command, home, PAWTRAIL_TEAM_URL=server.url(database, "vera"))

        def group(zone: str) -> list[list[str]]:
            return server.sql(database, "-c", GROUP_BY.format(zone=zone), role="vera")

        def race(zone: str) -> None:
            rows = [[str(row[figure]) for figure in FIGURES] for row in json.loads(report(zone))["rows"]]
            if sorted(rows) != sorted(group(zone)):
                raise SystemExit(f"the report and the GROUP BY disagree in {zone}")
            we, they = seconds(lambda: report(zone), runs), seconds(lambda: group(zone), runs)
            memory = int(Path(peak.name).read_text()) / 1024
            print(
                f"  {zone}: pawtrail {we:.2f} s in {memory:.0f} MiB, GROUP BY {they:.2f} s: {they / we:.1f}x",
                flush=True,
            )

        race("UTC")
        race("Asia/Kolkata")
        by_day = seconds(lambda: report("Asia/Kolkata", "day"), 1)
        print(f"  by day in Asia/Kolkata: {by_day:.2f} s in {int(Path(peak.name).read_text()) / 1024:.0f} MiB")
    server.print_sizes(database)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pawtrail", type=Path, help="a release build")
    parser.add_argument("folder", type=Path, help="as root, one that the user nobody can reach")
    parser.add_argument("--push", nargs=2, type=Path, metavar=("AGENTSVIEW", "HOME"), help="the peer, and logs to copy")
    parser.add_argument("--members", type=int, default=200)
    parser.add_argument("--calls", type=int, nargs="*", default=[1_000_000, 10_000_000], help="a team for each")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    pawtrail = str(arguments.pawtrail.resolve())
    with cluster(arguments.folder.resolve()) as server:
        if arguments.push:
            race_pushes(server, pawtrail, str(arguments.push[0].resolve()), arguments.push[1], arguments.runs)
        for calls in arguments.calls:
            race_reports(server, pawtrail, arguments.members, calls, arguments.runs)


if __name__ == "__main__":
    main()
