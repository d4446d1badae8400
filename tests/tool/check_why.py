#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Check the JSON that why.sh has left in /share."""
import bisect
import json
import re
from pathlib import Path

from capture_file import check, differences, report, stretches

SHAPES = Path(__file__).with_name("module").joinpath("lbr_shapes.c").read_text().splitlines()


def read(name):
    return [json.loads(line) for line in open(f"/share/{name}.json")]


def places(call):
    return [call["cause"]] if call["cause"] else call["candidates"]


def check_kinds():
    calls = read("kinds")

    def expect(name, syscall, argument, test):
        found = [c for c in calls if c["syscall"] == syscall and argument in c["arguments"]]
        check(name, len(found) == 1 and test(found[0]), found)

    def shape(name, function, text):
        def test(call):
            return places(call) and all(
                p["module"] == "lbr_shapes" and p["function"] == function and text in p["source"] and
                SHAPES[p["line"] - 1].strip() == p["source"] for p in places(call))
        expect(f"in a module, {name} is traced to {function}", "write", f'"{name}\\n"', test)

    shape("passes_on", "shape_parse", "is_bad")
    shape("tolerates_below", "tolerates", "r->flags")
    shape("undoes", "shape_parse", "is_bad")
    shape("undoes_own_failure", "undoes_own_failure", "r->flags")
    shape("goes_through_memory", "shape_parse", "is_bad")
    shape("calls_variants", "calls_variants", "-EIO")
    expect("a translated error shows the first one", "write", '"calls_variants\\n"',
           lambda c: c["after"][0]["result"] == "-EINVAL" and c["after"][0]["cause"]["function"] == "shape_undo")
    expect("merged checks are both candidates", "write", '"folds_checks\\n"',
           lambda c: not c["cause"] and "merged" in c["doubt"] and len(c["candidates"]) == 2)
    expect("deep recursion gets no wrong cause", "write", '"recurses\\n"',
           lambda c: places(c) and (not c["cause"] or c["cause"]["function"] == "shape_parse"))
    expect("a 32-bit call has its name, arguments and cause", "rmdir", '"/dev/null"',
           lambda c: c["bits"] == 32 and c["error"] == "ENOTDIR" and "may_delete" in places(c)[0]["function"])
    expect("a thread is followed, and its strings stay text", "chdir", r'"/no\"where\x1b[2J\n"',
           lambda c: c["tid"] != c["pid"] and c["comm"] == "thread\033[2J")
    expect("a refusal by seccomp is not blamed on the kernel", "chroot", '"/"',
           lambda c: not places(c) and "seccomp" in c["note"])
    expect("a check before long clean-up code is found", "readlink", '"/etc/passwd"',
           lambda c: any(p["function"] == "do_readlinkat" and "EINVAL" in p["source"] for p in places(c)))
    expect("a container is followed", "rmdir", '"/proc"', lambda c: c["comm"] == "rmdir" and places(c))
    check("only the named system calls are shown",
          {c["syscall"] for c in calls} <= {"write", "rmdir", "chdir", "chroot", "readlink"}, calls)


class Symbols:
    def __init__(self):
        rows = sorted((int(words[0], 16), words[2]) for words in map(str.split, open("/share/kallsyms")))
        self.starts = [start for start, _ in rows]
        self.names = [name for _, name in rows]
        self.start = {name: start for start, name in rows}

    def at(self, address):
        return self.names[bisect.bisect_right(self.starts, address) - 1]

    def is_in_vmlinux(self, address):
        return self.start["_stext"] <= address < self.start["_etext"]


def kernels_branches(log, symbols):
    """Return the sources of the log's branches within readlinkat(), without the tracer's and thunks'."""
    # A probed function returns to the first gate since Linux 6.14, and to the second before.
    sources, gate, old_gate = [], symbols.start["return_to_handler"], symbols.start["arch_rethook_trampoline"]
    state = "before"
    for source, target in log:
        if state == "before":
            state = "kernel" if target == symbols.start["__x64_sys_readlinkat"] else state
        elif state == "entry":
            # The probe's call ends when the trampoline, perhaps through a thunk, returns to the function.
            state = "kernel" if target == resume else state
        elif state == "exit":
            state = "leaving" if symbols.at(source) == symbols.at(target) == "return_to_handler" else state
        elif state == "old exit":
            # The helpers that the program calls return through that gate too.
            is_return = symbols.start[symbols.at(target)] != target and symbols.at(target) != symbols.at(source)
            depth += (target == old_gate) - (symbols.at(source) == "arch_rethook_trampoline" and is_return)
            state = state if depth else "kernel"
        elif state == "leaving":
            state = "exit" if target == gate else "kernel"
        elif not symbols.is_in_vmlinux(target) and source - symbols.start[symbols.at(source)] <= 4:
            state, resume = "entry", source + 5
        elif source:
            if symbols.is_in_vmlinux(source) and not symbols.at(source).startswith(("__x86_indirect", "__SCT__")):
                sources.append(source)
            state, depth = {gate: "exit", old_gate: "old exit"}.get(target, state), 1
    return sources


def is_in_order(parts, sources):
    text, at = " ".join(map(hex, sources)), 0
    for part in parts:
        wanted = " ".join(map(hex, part))
        at = text.find(wanted, at)
        if at < 0:
            return False
        at += len(wanted)
    return True


def check_paths():
    symbols, calls = Symbols(), {call["arguments"][3]: call for call in read("paths")}
    for name, number, *entries in map(str.split, open("/share/log")):
        log = [[int(address, 16) for address in entry.split(":")] for entry in entries]
        truth, parts = kernels_branches(log, symbols), stretches(calls[number]["path"], [[]])
        evidence = [[symbols.at(a) + hex(a)[-3:] for a in part] for part in parts + [truth]]
        if name == "whole":
            ends_there = symbols.at(truth[len(parts[0])]).endswith(("do_syscall_64", "sys_call"))
            check(f"--path has all {len(parts[0])} branches of the model's log",
                  len(parts) == 1 and len(parts[0]) > 64 and truth[:len(parts[0])] == parts[0] and ends_there,
                  evidence)
        else:
            check("a loop that overruns the LBR is marked as a gap between true stretches",
                  len(parts) > 1 and calls[number]["gaps"] == len(parts) - 1 and is_in_order(parts, truth) and
                  parts[0] == truth[:len(parts[0])], evidence)


def check_report():
    result = report("--json", "--vmlinux", "/build/vmlinux", "/share/cases.lbr")
    calls = [json.loads(line) for line in result.stdout.splitlines()]
    check("a report explains every case as the live run did", calls == read("cases"), differences(calls, read("cases")))


def check_manual():
    page = Path("/repo/tools/bpf/lbrsnap/lbrsnap.8").read_text()
    schema = page.split(".SH JSON")[1].split(".SS ")[1]
    documented = {name for line in re.findall(r"^\.TP\n\.BR? (.*)", schema, re.M)
                  for name in re.findall(r"[a-z_]+", line)}
    calls = read("kinds") + read("paths")
    members = {name for call in calls for part in [call, *places(call)] for name in part}
    check("why's JSON has the members that the manual lists", members == documented, members ^ documented)


check_kinds()
check_paths()
check_manual()
check_report()
