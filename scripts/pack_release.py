#!/usr/bin/env python3
"""Packs built programs into one archive, with their completions, man pages, docs and licences."""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import TypedDict

CHECKOUT = Path(__file__).resolve().parent.parent
COMPLETIONS = {"bash": "pawtrail.bash", "zsh": "_pawtrail", "fish": "pawtrail.fish", "powershell": "pawtrail.ps1"}
NOTICE_WORDS = ("licen", "copying", "copyright", "notice", "ofl", "ufl")


class Package(TypedDict):
    name: str
    version: str
    license: str | None
    authors: list[str]
    manifest_path: str


def packages(target: str) -> list[Package]:
    command = ["cargo", "metadata", "--locked", "--format-version", "1", "--filter-platform", target]
    found: list[Package] = json.loads(subprocess.check_output(command, cwd=CHECKOUT))["packages"]
    return found


def notices(package: Package) -> bytes:
    """Its terms, and every licence file that it ships, those of bundled C code and fonts too."""
    folder = Path(package["manifest_path"]).parent
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.name.lower().startswith(NOTICE_WORDS) and file.suffix not in (".rs", ".ttf") and file.is_file()
    ]
    heading = f"==== {package['name']} {package['version']} ({package['license']}) {', '.join(package['authors'])}"
    return b"\n\n".join([heading.encode(), *(file.read_bytes() for file in files), b""])


def fill(folder: Path, programs: list[Path], used: list[Package]) -> None:
    shutil.copytree(CHECKOUT / "docs", folder / "docs")
    for file in [*programs, CHECKOUT / "README.md", CHECKOUT / "LICENSE"]:
        shutil.copy(file, folder)
    (folder / "NOTICES").write_bytes(b"".join(map(notices, used)))
    subprocess.run([programs[0], "man", folder / "man/man1"], check=True)
    (folder / "completions").mkdir()
    for shell, name in COMPLETIONS.items():
        (folder / "completions" / name).write_bytes(subprocess.check_output([programs[0], "completions", shell]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", help="such as x86_64-unknown-linux-gnu; its programs must run here")
    parser.add_argument("built", type=Path, help="the folder that holds pawtrail and pawtrail-desktop")
    parser.add_argument("out", type=Path, help="the folder for the archive")
    arguments = parser.parse_args()

    suffix, form = (".exe", "zip") if "windows" in arguments.target else ("", "gztar")
    programs = [arguments.built.resolve() / f"{name}{suffix}" for name in ("pawtrail", "pawtrail-desktop")]
    used = packages(arguments.target)
    version = next(package["version"] for package in used if package["name"] == "pawtrail")
    name = f"pawtrail-{version}-{arguments.target}"
    with tempfile.TemporaryDirectory() as scratch:
        fill(Path(scratch) / name, programs, used)
        print(shutil.make_archive(str(arguments.out.resolve() / name), form, scratch, name))


if __name__ == "__main__":
    main()
