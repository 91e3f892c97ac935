"""The five homes. Each is a folder with `home/` and, written last, its right answers in `truth.json`."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import copies

NAMES = ["small", "every-agent", "large", "one-transcript", "tenfold"]
GENERATED = {
    "small": ["make_heavy_home.py", "--mib", "10"],
    "large": ["make_heavy_home.py", "--mib", "600"],
    "every-agent": ["make_home.py", "--sessions", "20", "--turns", "6"],
}
TRANSCRIPT_BYTES = 2 * 10**9


@dataclass
class Home:
    name: str
    path: Path
    truth: dict[str, Any]

    @property
    def tokens(self) -> int:
        return sum(agent["tokens"]["total"] for agent in self.truth.values() if agent["platform"] == "linux")


@dataclass
class Homes:
    folder: Path
    generators: Path | None
    seed: int

    def get(self, name: str) -> Home:
        folder = self.folder / f"{name}-{self.seed}"
        if not (folder / "truth.json").exists():
            print(f"making {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            self.make(name, folder)
        return Home(name, folder / "home", json.loads((folder / "truth.json").read_text()))

    def make(self, name: str, folder: Path) -> None:
        if name in GENERATED:
            if not self.generators:
                raise SystemExit(f"{folder} is missing; name the folder of its generator with --generators")
            script, *options = GENERATED[name]
            subprocess.run(
                [sys.executable, self.generators / script, folder, *options, f"--seed={self.seed}"], check=True
            )
            return
        large = self.get("large")
        if name == "tenfold":
            copies.multiply(large.path, folder / "home", 10)
            totals = {agent: 10 * truth["tokens"]["total"] for agent, truth in large.truth.items()}
        else:
            totals = {"claude": copies.lengthen(large.path, folder / "home", TRANSCRIPT_BYTES)}
        truth = {agent: {"platform": "linux", "tokens": {"total": total}} for agent, total in totals.items()}
        (folder / "truth.json").write_text(json.dumps(truth))
