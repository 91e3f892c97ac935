"""The table of figures, and the goals that they are held to."""

import re
from collections.abc import Callable, Iterator, Sequence

from .commands import FIRST_REPORT
from .figures import Figure

MOST_FOR_TENFOLD = 12
MOST_MIB_FOR_A_FIRST_REPORT = 250
UNTIMED = {
    ("prices", "update"): "its time is the network's",
    ("watchdog", "schedule"): "it would change this machine's scheduler",
    ("pet", "install"): "its time depends on a package, and on no home",
}

Results = dict[str, dict[tuple[str, str | None], Figure]]
"""By home, and then by case and peer."""


def table(results: Results) -> str:
    def cell(home: str, case: str, peer: str | None) -> str:
        figure, ours = results[home].get((case, peer)), results[home].get((case, None))
        if figure and peer and ours and ours.value:
            return f"{figure}: {figure.value / ours.value:.1f}x"
        return str(figure or "")

    keys = list(dict.fromkeys(key for figures in results.values() for key in figures))
    cases = [case for case, _ in keys]
    rows = [["Case", *results], ["---", *("--:" for _ in results)]]
    for case, peer in sorted(keys, key=lambda key: cases.index(key[0])):
        rows.append([f"beside {peer}" if peer else f"`{case}`", *(cell(home, case, peer) for home in results)])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def missed_goals(results: Results) -> Iterator[str]:
    large, tenfold = results.get("large", {}), results.get("tenfold", {})
    for key, figure in tenfold.items():
        is_a_time = figure.unit == "ms" and not figure.peer and key in large
        if is_a_time and (times := figure.value / large[key].value) > MOST_FOR_TENFOLD:
            yield f"`{figure.case}` takes {times:.1f} times as long on ten times the data"
    first = tenfold.get((FIRST_REPORT, None))
    if first and first.peak_mib and first.peak_mib >= MOST_MIB_FOR_A_FIRST_REPORT:
        yield f"a first report over ten times the data takes {first.peak_mib:.0f} MiB"


def untimed_commands(run: Callable[..., str], timed: list[Sequence[str]], above: tuple[str, ...] = ()) -> Iterator[str]:
    listing = run("help", *above).partition("\nCommands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (\S+)", listing, re.MULTILINE):
        command = (*above, name)
        if name != "help" and command not in UNTIMED:
            if not any(tuple(arguments[: len(command)]) == command for arguments in timed):
                yield f"`{' '.join(command)}` has no case"
            yield from untimed_commands(run, timed, command)
