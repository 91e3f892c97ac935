#!/usr/bin/env python3
"""Regenerate the embedded price catalogue and its licence notices from two PyPI packages."""

import argparse
import dataclasses
import datetime
import decimal
import importlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
DATA = PROJECT / "crates/prices/data"


def install(requirement: str, folder: Path, *options: str) -> tuple[str, str]:
    """Return the package's name with its version, and its licence."""
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-compile", "--target", str(folder)]
    subprocess.run([*pip, *options, requirement], check=True)
    name = requirement.split("=")[0]
    (record,) = folder.glob(f"{name.replace('-', '_')}-*.dist-info")
    licence = next(record.rglob("LICENSE*")).read_text()
    return f"{name} {record.stem.split('-')[1]}", licence


def as_json(value: object) -> object:
    """The genai-prices wheel holds Python objects. This gives them the layout of its published v2 file."""
    if isinstance(value, decimal.Decimal):
        return float(value)
    if isinstance(value, datetime.time):
        return value.strftime("%H:%M:%SZ")
    if isinstance(value, datetime.date):
        return value.isoformat()
    if dataclasses.is_dataclass(value) or hasattr(value, "__dict__"):
        public = {name: field for name, field in vars(value).items() if not name.startswith("_")}
        return {name.removesuffix("_"): field for name, field in public.items() if field is not None}
    raise TypeError(f"no JSON form for {type(value)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--genai", default="genai-prices", help="a requirement, such as genai-prices==0.4.2")
    parser.add_argument("--litellm", default="litellm", help="a requirement, such as litellm==1.115.1")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        packages = [install(arguments.genai, scratch / "genai"), install(arguments.litellm, scratch, "--no-deps")]
        sys.path.insert(0, str(scratch / "genai"))
        providers = importlib.import_module("genai_prices.data").providers
        (scratch / "genai.json").write_text(json.dumps(providers, default=as_json))
        inputs = [scratch / "genai.json", scratch / "litellm/model_prices_and_context_window_backup.json"]
        embed = ["cargo", "run", "--quiet", "--package", "pawtrail-prices", "--example", "embed", "--"]
        title = " and ".join(package for package, _ in packages)
        catalogue = subprocess.check_output([*embed, title, *map(str, inputs)], cwd=PROJECT)
    (DATA / "catalogue.tsv").write_bytes(catalogue)
    notices = (f"The figures in catalogue.tsv come in part from {package}.\n\n{text}" for package, text in packages)
    (DATA / "NOTICE").write_text("\n\n".join(notices))


if __name__ == "__main__":
    main()
