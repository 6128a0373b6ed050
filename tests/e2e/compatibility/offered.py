"""What a built checkout offers to programs, as sets of short statements.

A change is compatible if every statement of a release is still made. So each says one thing, and
none would be made false by an addition.
"""

import hashlib
import re
import subprocess
import sys
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from daemon import clean_environment

LOG_CALL = re.compile(r'log_event\([^,]+,\s*(?P<event>"?\w+"?)(?P<fields>.*?)\);', re.S)


def output_of(*command, **variables):
    env = clean_environment(**variables)
    return subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout


def _sources(folder, pattern):
    return "\n".join(path.read_text() for path in sorted(folder.rglob(pattern)))


def migrations(checkout):
    paths = (checkout / "sql").rglob("[0-9][0-9][0-9]_*.sql")
    return {f"{path.name} {hashlib.sha256(path.read_bytes()).hexdigest()}" for path in paths}


def _options(checkout):
    """Each one's name, what it takes, and its default."""
    text = output_of(checkout / "build/tarnd", "--help")
    return re.findall(r"^  --([a-z0-9-]+) ([A-Z:]*) .*?(?: \((\S+)\))?$", text, re.M)


def complaint(checkout, *arguments, **variables):
    """What tarnd says against these options. With --version it starts nothing."""
    command, env = (
        [checkout / "build/tarnd", *arguments, "--version"],
        clean_environment(**variables),
    )
    return subprocess.run(command, env=env, capture_output=True, text=True).stderr


def daemon_options(checkout):
    text = output_of(checkout / "build/tarnd", "--help")
    found = {f"tarnd {name}" for name in re.findall(r"^  ([a-z][a-z-]+)  ", text, re.M)}
    for name, value, default in _options(checkout):
        found.add(f"--{name} {value}".strip())
        if default:
            found.add(f"--{name} is {default} by default")
        # A refusal shows that a variable is read. One that takes any text gives no such sign.
        said = complaint(checkout, **{"TARN_" + name.upper().replace("-", "_"): "?"})
        found.update(re.findall(r"TARN_\w+ takes (?:a number|true)", said))
    return found


def option_limits(checkout):
    """The ends of each option's range, but for those that need another option changed too."""
    ends = {
        f"--{name}={limit}"
        for name, _, _ in _options(checkout)
        for limits in re.findall(r"from (\d+) to (\d+)", complaint(checkout, f"--{name}=?"))
        for limit in limits
    }
    return {argument for argument in ends if not complaint(checkout, argument)}


def metrics(text):
    found = set()
    for family in text_string_to_metric_families(text):
        found.add(f"{family.name} is a {family.type}")
        for sample in family.samples:
            found.add(sample.name)
            found.update(f"{sample.name} has the label {label}" for label in sample.labels)
    return found


def _events_of(call, source):
    """A call of log_event names its event, or else the callers of its function do."""
    if call["event"].startswith('"'):
        return [call["event"].strip('"')]
    function = re.findall(r"^\w.*?(\w+)\(", source[: call.start()], re.M)[-1]
    return re.findall(rf'\b{function}\([^;{{]*?"(\w+)"', source)


def log_events(checkout):
    found, source = set(), _sources(checkout / "server", "*.c")
    for call in LOG_CALL.finditer(source):
        fields = re.findall(r'log_\w+\(\s*"(\w+)"', call["fields"])
        for event in _events_of(call, source):
            found.update([event, *(f"{event} has {field}" for field in fields)])
    return found


def tool_commands(checkout):
    tool = checkout / "build/tarn"
    text = output_of(tool, "--help")
    found = {f"tarn {flag}" for flag in re.findall(r"^  (--[a-z-]+(?: [A-Z]+)?)  ", text, re.M)}
    found.update(re.findall(r"TARN_[A-Z]+", text))
    statuses = text.partition("Exit status:")[2].partition(".")[0]
    found.update(f"exit status {status}" for status in re.findall(r"\d \w+", statuses))
    for command in re.findall(r"^  ([a-z][a-z -]+?)  +[A-Z]", text, re.M):
        usage = output_of(tool, *command.split(), "--help").splitlines()[0]
        usage = usage.removeprefix(f"Usage: tarn {command}")
        found.update(f"tarn {command} {flag}" for flag in re.findall(r"\[(--.*?)\]", usage))
        arguments = re.sub(r"\[--.*?\]", "", usage).split()
        required = [argument for argument in arguments if not argument.startswith("[")]
        found.add(f"tarn {command} needs {' '.join(required) or 'nothing'}")
        for place, argument in enumerate(arguments, 1):
            found.add(f"tarn {command} takes {argument.strip('[]')} as argument {place}")
    return found


def library_symbols(checkout):
    library = checkout / "build/libtarn.so.0"
    symbols = output_of("nm", "--dynamic", "--defined-only", "--just-symbols", library).split()
    [soname] = re.findall(r"SONAME\s+(\S+)", output_of("objdump", "--private-headers", library))
    return {soname, *(symbol for symbol in symbols if not symbol.startswith("_"))}


def python_names(checkout):
    script = Path(__file__).with_name("python_names.py")
    lines = output_of(sys.executable, script, PYTHONPATH=str(checkout / "client/python"))
    return set(lines.splitlines())


# Where the connectors read what users set. Going by the source spares these tests a JVM.
CONNECTOR_SETTINGS = [
    ("spark", "catalog class", r"public (?:final )?class (\w+Catalog)\b"),
    ("spark", "catalog setting", r'setting\(options, "(\w+)", "(\w+)"\)'),
    ("spark", "option", r'options\.(?:get\w*|containsKey)\(\s*"(\w+)"'),
    ("spark", "table property", r"OPTIONS =\s*List\.of\((.*?)\)"),
    ("spark", "table property", r'name\.equals\("([a-z_]+)"\)'),
    ("trino", "connector name", r'getName\(\) \{\s*return "(\w+)"'),
    ("trino", "catalog setting", r'"(tarn\.[a-z.-]+)"'),
    ("trino", "property", r'PropertyMetadata\.(\w+Property)\(\s*"(\w+)"'),
    ("trino", "property", r'CLUSTER_BY = "(\w+)"'),
]


def connector_settings(checkout):
    found = set()
    for engine, kind, pattern in CONNECTOR_SETTINGS:
        source = _sources(checkout / "client" / engine / "src", "*.java")
        matches = [" ".join(match.groups()) for match in re.finditer(pattern, source, re.S)]
        assert matches, f"nothing in the connector for {engine} matches {pattern}"
        for names in matches:
            found.update(f"{engine}: {kind} {name}" for name in re.findall(r"\w[\w. -]*", names))
    return found


KINDS = {
    "migrations": migrations,
    "daemon options": daemon_options,
    "log events": log_events,
    "tool commands": tool_commands,
    "library symbols": library_symbols,
    "python names": python_names,
    "connector settings": connector_settings,
}
