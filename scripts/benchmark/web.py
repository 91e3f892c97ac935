"""The web dashboard, asked as a browser asks."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from urllib.parse import quote, urljoin
from urllib.request import HTTPCookieProcessor, OpenerDirector, ProxyHandler, build_opener

from .figures import Figure, median_of, milliseconds
from .process import PATIENCE, Process
from .track import Track

ALL_TIME = "/?since=all"
USAGE_PAGES = [ALL_TIME, "/", "/sessions", "/usage.csv?by=session,agent,project"]
OWN_PAGES = ["/calls", "/live", "/files", "/agents", "/search?q=parser", "/search/hits?q=pars"]
IDLE_SECONDS = 120


@dataclass
class Browser:
    server: Process
    link: str
    opener: OpenerDirector

    def get(self, place: str) -> str:
        with self.opener.open(urljoin(self.link, place), timeout=PATIENCE) as response:
            return str(response.read().decode())

    def next_version(self, page: str) -> str:
        """Of the overview, as its script gets it."""
        self.get("/changes?stamp=" + re.findall(r'data-stamp="(\w+)', page)[0])
        return self.get(ALL_TIME)

    def time(self, case: str, place: str, seconds: float) -> Figure:
        self.server.peak_mib()
        median = median_of(lambda: milliseconds(partial(self.get, place)), seconds)
        return Figure(case, median, peak_mib=self.server.peak_mib())


@contextmanager
def serving(track: Track, *options: str) -> Iterator[Browser]:
    with track.start("serve", "--no-open", "--port=0", *options) as server:
        browser = Browser(server, server.line_with("http://"), build_opener(ProxyHandler({}), HTTPCookieProcessor()))
        browser.get(browser.link)
        yield browser


def wait_for_conversations(browser: Browser) -> None:
    while "still being copied" in browser.get("/search?q=parser"):
        time.sleep(0.2)


def pages(track: Track) -> Iterator[Figure]:
    places = {place: place for place in USAGE_PAGES + OWN_PAGES}
    places["/sessions?open=LONGEST"] = f"/sessions?open=claude/{track.longest_session}"
    places["/files?file=FILE"] = f"/files?file={quote(track.edited_file)}"
    calls, started = track.checked_totals()["calls"], time.perf_counter()
    with serving(track) as browser:
        yield Figure(
            "serve, to the first page", 1000 * (time.perf_counter() - started), "ms", browser.server.peak_mib()
        )
        wait_for_conversations(browser)
        for name, place in places.items():
            yield browser.time(f"serve {name}", place, track.setup.seconds)
        page = browser.get(ALL_TIME)

        def call_and_see() -> None:
            nonlocal calls, page
            track.make_a_call()
            calls, deadline = calls + 1, time.monotonic() + 120
            while f">{calls:,}<" not in page:
                if time.monotonic() > deadline:
                    raise SystemExit(f"the overview does not come to show {calls:,} calls")
                page = browser.next_version(page)

        yield track.delay("from a call to the web page", browser.server, call_and_see)
    if track.setup.peers:
        with track.agentsview():
            track.run("sync", peer="agentsview")
            for place, options in ((ALL_TIME, ["--all"]), ("/", [])):
                yield track.time(f"serve {place}", "usage", "daily", "--offline", *options, peer="agentsview", least=5)


def idle(track: Track) -> Iterator[Figure]:
    with serving(track) as browser:
        wait_for_conversations(browser)
        page, started, before = browser.get(ALL_TIME), time.monotonic(), browser.server.cpu_seconds()
        while time.monotonic() - started < IDLE_SECONDS:
            page = browser.next_version(page)
        share = (browser.server.cpu_seconds() - before) / (time.monotonic() - started)
        yield Figure("serve, idle on the overview", 100 * share, "% of a core")
