"""Debian's PostgreSQL on loopback, with its default settings."""

import os
import pwd
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

BYTES_PER_CALL = """
SELECT sum(pg_total_relation_size(oid)) / (SELECT count(*) FROM pawtrail.call) FROM pg_class
WHERE relnamespace = 'pawtrail'::regnamespace AND relkind = 'r'"""


def run(command: list[str], folder: Path) -> str:
    return subprocess.check_output(command, env={"HOME": str(folder), "PATH": "/usr/bin:/bin"}, cwd=folder, text=True)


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
        self.sql("postgres", "-c", "SET client_min_messages = warning", "-c", drop, "-c", create)

    def bytes_per_call(self, database: str) -> float:
        return float(self.sql(database, "-c", BYTES_PER_CALL)[0][0])


@contextmanager
def cluster(folder: Path) -> Iterator[Cluster]:
    """It has the roles `ada` and `vera`. As root, the folder must be one that the user nobody can reach."""
    programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
    folder.mkdir(parents=True, exist_ok=True)
    owner = []
    if os.getuid() == 0:
        user = pwd.getpwnam("nobody")
        os.chown(folder, user.pw_uid, user.pw_gid)
        owner = ["setpriv", f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", "--clear-groups"]

    def as_server(program: str, *arguments: str) -> None:
        run([*owner, str(programs / program), "-D", "data", *arguments], folder)

    if is_new := not (folder / "data").exists():
        as_server("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-sync")
    with socket.create_server(("127.0.0.1", 0)) as free:
        server = Cluster(folder, programs, free.getsockname()[1])
    as_server("pg_ctl", "start", "-l", "log", "-t", "600", "-o", f"-h 127.0.0.1 -p {server.port} -k ''")
    try:
        if is_new:
            server.sql("postgres", "-c", "CREATE ROLE ada LOGIN", "-c", "CREATE ROLE vera LOGIN")
        yield server
    finally:
        as_server("pg_ctl", "stop", "-t", "600")
