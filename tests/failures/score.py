#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""usage: score.py JSON LINUX GOAL

Compare the output of lbrsnap why with the tables beside this script, in the source at LINUX.
GOAL is "named" where the CPU has an LBR and the kernel stops it early, and otherwise "listed".
"""
import json
import re
import sys
from pathlib import Path

GOALS = {"named": 0.9, "listed": 0.8}
MOST_WRONG = 1 / 40
MOST_CANDIDATES = 5


def find_check(linux, file, function, text, further):
    """Return the pairs of file and line that belong to a check."""
    source = Path(linux, file).read_text(errors="replace")
    call = function.removeprefix("__do_sys_")
    head = rf"SYSCALL_DEFINE\d\({call}\b" if call != function else rf"(\w.*[ *])?{function} ?\("
    for body in re.finditer(rf"^{head}[^;{{]*^{{(?s:.*?)^}}", source, re.M):
        if text in body[0]:
            first = source.count("\n", 0, body.start() + body[0].index(text)) + 1
            return {(file, first + i) for i in range(int(further) + 1)}
    sys.exit(f"score.py: {file} has no '{text}' in {function}")


def read_tables(linux):
    cases = {}
    for table in sorted(Path(__file__).parent.glob("*.tsv")):
        for row in table.read_text().splitlines():
            if row and not row.startswith("#"):
                name, _, error, *check, _ = row.split("\t")
                cases.setdefault((name, error), set()).update(find_check(linux, *check))
    return cases


def judge(call, lines):
    def within(place):
        return (place["file"], place["line"]) in lines

    if call["cause"]:
        return "named" if within(call["cause"]) else "wrong"
    candidates = call["candidates"]
    return "listed" if len(candidates) <= MOST_CANDIDATES and any(map(within, candidates)) else "open"


def report(is_ok, name):
    print("ok" if is_ok else "not ok", name)


def main(output, linux, goal):
    calls = {(call["comm"], call["error"]): call for call in map(json.loads, open(output))}
    cases = read_tables(linux)
    counts = dict.fromkeys(("named", "listed", "open", "wrong"), 0)

    # An interrupt can cut any one path, so only the totals say how many must be named.
    for case, lines in cases.items():
        report(case in calls, f"{case[0]} is reported")
        verdict = judge(calls[case], lines) if case in calls else "open"
        counts[verdict] += 1
        if verdict != "named" and case in calls:
            places = [calls[case]["cause"]] if calls[case]["cause"] else calls[case]["candidates"]
            print(f"    {verdict}:", *(f"{place['file']}:{place['line']}" for place in places))

    counts["listed"] += counts["named"]
    report(counts[goal] >= GOALS[goal] * len(cases), f"{counts[goal]} of {len(cases)} are {goal}")
    report(counts["wrong"] <= MOST_WRONG * len(cases), f"{counts['wrong']} of {len(cases)} are wrong")


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__.strip())
    main(*sys.argv[1:])
