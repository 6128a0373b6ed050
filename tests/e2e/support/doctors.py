"""Running `tarnd doctor`, and reading its report."""

import subprocess

from daemon import clean_environment


def run_doctor(program, *options, env=None, under=()):
    """Gives what it printed, which must have a cure for each fault and agree with its status."""
    result = subprocess.run(
        [*under, program, "doctor", *map(str, options)],
        env=clean_environment(**env or {}),
        capture_output=True,
        text=True,
        timeout=120,
    )
    *lines, _, summary = result.stdout.splitlines()
    kinds = [line.split()[0] for line in lines]
    cured = [kinds[i - 1] for i, kind in enumerate(kinds) if kind == "cure:"]
    assert cured == [kind for kind in kinds if kind in ("warning", "problem")], result.stdout
    assert summary.startswith(f"{kinds.count('problem')} problem")
    assert result.returncode == ("problem" in kinds), result.stderr
    return result.stdout


def cure_of(report, severity, words):
    lines = report.splitlines()
    found = [i for i, line in enumerate(lines) if line.startswith(severity) and words in line]
    assert len(found) == 1, report
    return lines[found[0] + 1]
