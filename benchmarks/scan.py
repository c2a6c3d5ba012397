"""The secret scanner's speed on ordinary text, beside detect-secrets, and its growth on worst-case lines.

Run: python benchmarks/scan.py [FILE...]. Without files, the text is part of Python's standard library.
"""

import sys
import sysconfig
import time
from collections.abc import Callable
from pathlib import Path

from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

from vaultmind.secrets import Scanner, scan_for_secrets

VALUE = "Zq1xw9"
# A start, then a unit repeated to fill the line.
WORST_CASES = [
    *(("", unit) for unit in ("password", "password=", "password ", 'password="', "password is ", "token:", "key_")),
    *(("", unit) for unit in ("sk-", "sk-a1B", "eyJ", "ghp_", "MTa1", "a1B", "a1B-", "AKIA", "-us", "Q~a1", "xoxb-1")),
    *(("", unit) for unit in ("://a:@", "@://a:", "a@", "a@a.", "a.", "/home/", "\\", "\\u0041", "\u200b", " ", '"')),
    *(("", unit) for unit in ("curl ", "curl -u ", "mysql -p", "cookie:a=", "bearer ", "login -p ", "[REDACTED:")),
    *(("", unit) for unit in ("-----BEGIN PRIVATE KEY----- ", "PuTTY-User-Key-File-2:", "password=Zq1 ", "密码")),
    *((start, unit) for start in ("password", "password=", "BEGIN PRIVATE KEY") for unit in (" ", "\\", "1", "aB ")),
    *(("", unit) for unit in ("|-", "+-", "|password| |-| ", "│pw│ ├─┤ ", "user ab pass ")),
    *(("|password| |-| ", unit) for unit in (f"|{VALUE}| ", "|a| ", "-", "\\")),
    *(("", unit) for unit in ("password,", "password,a\n", "pw\t", "pw  a  ", '("a","pw"),', "<tr><td>pw</td>", "|pw")),
    *(("user,password\n", unit) for unit in (f"a,{VALUE}\n", "a,pw\n", "abc,pw,d\n", "\n", '"', "-\n")),
    *(("(a, password) VALUES ", unit) for unit in (f"(1,'{VALUE}'),", "(", "'", " ")),
    *(("", unit) for unit in ('name:"pw",', "pw value=", "pw for a ", "pw[", "login('a',", f'"{VALUE}",', "pw aB3 ")),
    *(
        ("", unit)
        for unit in ("cHc9YUIz", "%3D", f"pw%3D{VALUE}%26", "a1/", "aB3d" * 16 + "\n", "\n> ", "&quot;", " -p")
    ),
    *(("password=", unit) for unit in ("word ", "aB3#!")),
    *(("", unit) for unit in ("ssh -a a@b.io ", "cookie:{", "\t/", "phrase abc ")),
    ("", "a@corp.io:"),
    ("PRIVATE ", "aB3d" * 16 + " "),
]
SIZE = 8_000
GROWTH = 8


def seconds(work: Callable[[str], object], texts: list[str]) -> float:
    """The best of three, in processor time."""
    timings = []
    for _ in range(3):
        started = time.process_time()
        for text in texts:
            work(text)
        timings.append(time.process_time() - started)
    return min(timings)


def speed(work: Callable[[str], object], texts: list[str]) -> float:
    return sum(len(text.encode()) for text in texts) / 1e6 / seconds(work, texts)


def main() -> None:
    paths = [Path(name) for name in sys.argv[1:]] or sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    texts = [path.read_text("utf-8", "replace") for path in paths]
    lines = [line for text in texts for line in text.splitlines() if line.strip()][:20_000]
    plugins = [plugin() for plugin in get_mapping_from_secret_type_to_class().values()]
    ours = speed(scan_for_secrets, texts)
    theirs = speed(lambda line: [list(plugin.analyze_string(line)) for plugin in plugins], lines[:3000])
    print(f"scan: {ours:.1f} MB/s, {ours / theirs:.0f}x detect-secrets' plugins ({theirs:.2f} MB/s)")
    print(f"scrub, a line at a time: {seconds(Scanner().scrub, lines) / len(lines) * 1e6:.1f} µs each")

    rows = []
    for start, unit in WORST_CASES:
        short, long = (seconds(Scanner().scrub, [start + unit * (n // len(unit))]) for n in (SIZE, SIZE * GROWTH))
        rows.append((long / short, SIZE * GROWTH / 1e6 / long, f"{start}{unit}"[:30]))
    print(f"scrub on {len(rows)} worst-case lines made {GROWTH}x longer (linear is {GROWTH}x the time):")
    for label, (ratio, rate, line) in (("steepest", max(rows)), ("slowest", min(rows, key=lambda row: row[1]))):
        print(f"  {label}: {ratio:.1f}x the time, {rate:.2f} MB/s, on {line!r}")


if __name__ == "__main__":
    main()
