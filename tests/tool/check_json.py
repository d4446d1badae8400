#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Check the JSON that debuginfo.sh wrote in the guest. This script runs in the toolchain.

The JSON must have the members that the manual lists, and the same source lines as addr2line gives.
"""
import collections
import json
import os
import re
import subprocess

MODULE = "bpf_test_nesting"
FILES = {None: "/build/vmlinux", MODULE: f"/build/selftests/{MODULE}.ko"}


def check(name, good):
    print("ok" if good else "not ok", name)


def run(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def load(name):
    with open(f"/share/{name}.json", encoding="ascii") as file:
        return [json.loads(line) for line in file]


def members(value):
    if isinstance(value, dict):
        return set(value).union(*map(members, value.values()))
    return set().union(*map(members, value)) if isinstance(value, list) else set()


def compare_lines(module, ends):
    """Compare the tool's source lines with addr2line's.

    The addresses for addr2line are worked out from the file's own symbols, so that a mistake in
    the tool's handling of KASLR cannot affect both sides.
    """
    starts = collections.defaultdict(list)
    for start, name in re.findall(r"^(\w+) [tTW] (\S+)$", run("nm", FILES[module]), re.M):
        starts[name].append(int(start, 16))

    ours = {
        starts[end["symbol"]][0] + end["offset"]: end["frames"]
        for end in ends
        if end["module"] == module and len(starts[end["symbol"]]) == 1
    }
    section = ["-j", ".text"] if module else []
    output = run("addr2line", "-ia", *section, "-e", FILES[module], *map(hex, ours))
    wrong = []
    for (address, frames), answer in zip(ours.items(), output.split("\n0x")):
        theirs = [(os.path.basename(file), int(line))
                  for file, line in re.findall(r"^(\S+):([1-9]\d*)", answer, re.M)]
        if theirs != [(os.path.basename(frame["file"]), frame["line"]) for frame in frames]:
            wrong.append(address)
            print(f"    {address:x}: {frames}, but addr2line has {theirs}")

    check(f"{len(ours)} addresses in {module or 'vmlinux'} have addr2line's lines",
          len(ours) >= (3 if module else 50) and not wrong)


hits, summary = load("hits"), load("summary")
ends = [branch[side] for hit in hits + summary for branch in hit["branches"]
        for side in ("from", "to")]

with open("/repo/tools/bpf/lbrsnap/lbrsnap.8", encoding="ascii") as page:
    schema = page.read().split(".SH JSON")[1].split(".SS trace")[1].split(".SS ")[0]
documented = {name for line in re.findall(r"^\.TP\n\.BR? (.*)", schema, re.M)
              for name in re.findall(r"[a-z_]+", line)}
check("the JSON has the members that the manual lists", members(hits + summary) == documented)

failure = [hit for hit in hits if hit["function"] == "do_prlimit" and hit["errno"]][-1]
check("a failure has its result",
      (failure["result"], failure["errno"], failure["error"]) == ("-22", 22, "EINVAL"))
check("a process name survives JSON", failure["comm"] == 'a"\\\x1b[2J\n\xe9\ufffd')
check("a summary counts", sum(path["count"] for path in summary) == 9)
check("inlined frames are there", any(len(end["frames"]) > 1 for end in ends))
check("a module that was loaded later has symbols",
      any(branch["from"]["module"] == MODULE for hit in hits for branch in hit["branches"]))
for name in FILES:
    compare_lines(name, ends)
