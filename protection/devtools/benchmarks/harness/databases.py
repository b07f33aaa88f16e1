"""The throw-away databases that a benchmark runs on."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.parse import urlsplit

import psycopg
from psycopg import sql

from protection.devtools.benchmarks.harness.comparison import CannotRun

SETTING = "PROTECTION_BENCHMARK_DATABASE_URL"


@dataclass(frozen=True)
class DatabaseServer:
    name: str
    # Empty for SQLite, which needs no server.
    url: str = ""

    @contextmanager
    def empty_database(self) -> Iterator[str]:
        """Yields its address. No database that was on the server before is touched."""
        if not self.url:
            yield ""
            return
        name = f"protection_benchmark_{secrets.token_hex(6)}"
        self._execute("CREATE DATABASE {}", name)
        try:
            yield urlsplit(self.url)._replace(path=f"/{name}").geturl()
        finally:
            self._execute("DROP DATABASE {} WITH (FORCE)", name)

    def _execute(self, statement: str, name: str) -> None:
        try:
            with psycopg.connect(self.url, autocommit=True, connect_timeout=5) as server:
                server.execute(sql.SQL(statement).format(sql.Identifier(name)))
        except psycopg.Error as error:
            raise CannotRun(f"{SETTING} must name a server where databases may be made: {error}") from None


SQLITE = DatabaseServer("SQLite")


def servers() -> list[DatabaseServer]:
    url = os.environ.get(SETTING)
    return [SQLITE, DatabaseServer("PostgreSQL", url)] if url else [SQLITE]
