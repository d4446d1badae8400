#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Check the JSON that choices.sh wrote in the guest. This script runs in the toolchain."""
import json
import re
import subprocess


def check(name, good):
    print("ok" if good else "not ok", name)


def load(name):
    with open(f"/share/{name}.json", encoding="ascii") as file:
        return [json.loads(line) for line in file]


def documented(section):
    with open("/repo/tools/bpf/lbrsnap/lbrsnap.8", encoding="ascii") as page:
        text = re.split(r"^\.S[SH] ", page.read().split(f".SS {section}\n")[1], flags=re.M)[0]
    return {name for line in re.findall(r"^\.TP\n\.BR? (.*)", text, re.M)
            for name in re.findall(r"[a-z_]+", line)}


def is_in_symbol(frame):
    """In the C library's code, an offset in the file is also the address that nm prints."""
    symbols = subprocess.run(["nm", "-D", frame["file"]], check=True, capture_output=True, text=True)
    start = frame["file_offset"] - frame["offset"]
    return re.search(rf"^0*{start:x} . {frame['symbol']}@", symbols.stdout, re.M)


hits = load("details")
takes, chdir = hits[2], hits[-1]
with open("/share/times", encoding="ascii") as times:
    before, after = map(int, times)

keys = list(takes)
optional = {"failure", *keys[keys.index("comm") + 1:keys.index("filter")]}
check("the optional members are those that the manual lists",
      optional | set(takes["args"][0]) | set(takes["user_stack"][0]) == documented("Optional members"))
check("a listed target has the members that the manual lists",
      set(load("list")[0]) == documented("Listed targets"))
check("each failure has its kind", [(hit["failure"], hit["result"]) for hit in hits[:3]] ==
      [("error", "-22"), ("NULL", "0"), ("error", "-22")])
check("the times are those of the wall clock", before < int(hits[0]["time"]) < int(chdir["time"]) < after)
check("arguments have their values",
      [arg["value"] for arg in takes["args"][:3]] == ["-2", "4000000000", "true"])
check("strings survive JSON", [(arg["string"], arg["truncated"]) for arg in takes["args"][3:]] ==
      [('a"\x1b\n', False), (None, False), ("x" * 254, True)])
check("a system call has its arguments at its return", chdir["args"][0]["string"] == "/nowhere")
check("the kernel's stack starts at the caller",
      [end["symbol"] for end in takes["stack"][:2]] == ["choice_passes_on", "run"])
check("the user stack starts in the C library",
      "libc.so" in chdir["user_stack"][0]["file"] and is_in_symbol(chdir["user_stack"][0]))
