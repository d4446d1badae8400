#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""check_programs.py SHARED KERNEL

Check the JSON that programs.sh has left in /share. SHARED says whether the LBR leaves a program
any records while it records the kernel too. The KERNEL "stock" drops the record of a jump to NULL.
"""
import json
import re
import sys
from pathlib import Path

from capture_file import check, differences, report

SOURCES = Path(__file__).with_name("programs")


def read(name):
    return [json.loads(line) for line in open(f"/share/{name}.json")]


def line(mark, file="sample.c"):
    lines = SOURCES.joinpath(file).read_text().splitlines()
    return file, next(i for i, text in enumerate(lines, 1) if f"/* {mark} */" in text)


def place(end):
    return (end["frames"][0]["file"], end["frames"][0]["line"]) if end["frames"] else None


def last(call):
    return call["branches"][-1] if call["branches"] else {"from": {"frames": []}, "to": {"frames": []}}


def check_calls():
    calls = read("returns")
    check("each return has its result and its hook",
          [(c["function"], c["hook"], c["result"] if c["function"] != "find" else c["result"] != "0") for c in calls] ==
          [("parse", "uprobe", "6"), ("find", "uprobe", False), ("parse", "uprobe", "14"), ("find", "uprobe", True)], calls)
    (tail,) = read("tail")
    check("a program's negative result is no errno", (tail["result"], tail["errno"], tail["error"]) == ("-1", 0, None), tail)
    check("a tail call's path goes on in the library",
          any(place(b["from"]) == line("too big", "library.c") and b["from"]["module"].endswith("/libsample.so")
              for b in tail["branches"]), tail)
    check("a stub of the PLT has a name", any(b["from"]["symbol"] == "library_check@plt" for b in tail["branches"]), tail)
    check("the stack at a return has the caller", place(calls[0]["user_stack"][1]) == line("the parsing"), calls[0])

    (entry,) = read("entry")
    check("an entry ends with the call", place(last(entry)["from"]) == line("the parsing"), entry)
    check("the stack at an entry has the caller once",
          [frame["symbol"] for frame in entry["user_stack"][:3]].count("main") == 1, entry["user_stack"])
    check("a program's arguments skip the floating-point one",
          [(a["name"], a["string"] or a["value"]) for a in entry["args"]] ==
          [("text", 'a"b'), ("scale", None), ("limit", "9")], entry["args"])

    throws = read("throws")
    check("C++ keeps its exceptions, and its functions have names",
          [c["result"] for c in throws] == ["5"] and last(throws[0])["to"]["frames"][0]["function"] == "checked", throws)

    (call,) = read("container")
    check("a container's program has its lines after it has gone",
          any(b["from"]["symbol"] == "main" and b["from"]["frames"] and b["from"]["module"].endswith("/root/split")
              for b in call["branches"]), call["branches"][-3:])


def check_crashes(name, has_branches):
    crashes = [c for c in read(name) if "signal" in c]

    def expect(comm, signals, what, test, branch_test):
        found = [c for c in crashes if c["comm"] == comm]
        check(f"{name}: {comm} {what}", [(c["signal"], c["caught"]) for c in found] == 3 * signals and
              all(map(test, found[::len(signals)])), [{**c, "branches": len(c["branches"])} for c in found])
        # A crash may lack its branches after an interrupt, but must never have wrong ones.
        known = [c for c in found[::len(signals)] if c["branches"]]
        print(f"    {comm}: {[len(c['branches']) for c in found]} branches")
        check(f"{name}: {comm} has the right last branch", (known or not has_branches) and all(map(branch_test, known)),
              [last(c) for c in known])

    def goes_to_null(function):
        if sys.argv[2] == "stock":
            return enters(function)
        return lambda c: last(c)["from"]["symbol"] == function and last(c)["to"]["address"] == "0x0"

    def stores(crash):
        return place(crash["user_stack"][0]) == line("the store", "library.c") and \
            place(crash["user_stack"][1]) == line("the bad pointer") and crash["address"] == "0x0"

    def skips_no_call(crash):
        sources = [place(branch["from"]) for branch in crash["branches"]]
        return line("the refused call") in sources or line("the allowed call") not in sources

    def enters(symbol):
        return lambda crash: last(crash)["to"]["symbol"] == symbol

    expect("null-call", [("SIGSEGV", False)], "went to NULL, and has its caller",
           lambda c: "went to 0x0," in c["explanation"] and line("the call") in map(place, c["user_stack"][1:2]),
           goes_to_null("call_null"))
    expect("retpoline", [("SIGSEGV", False)], "has its caller",
           lambda c: line("the retpoline") in map(place, c["user_stack"][1:2]), goes_to_null("call_by_retpoline"))
    expect("null-return", [("SIGSEGV", False)], "has no caller", lambda c: len(c["user_stack"]) <= 1,
           goes_to_null("return_to_null"))
    expect("null-push", [("SIGSEGV", False)], "went to NULL", lambda c: "went to 0x0," in c["explanation"],
           lambda c: goes_to_null("push_null")(c) and (len(c["user_stack"]) <= 1 or sys.argv[2] == "stock"))
    expect("smash", [("SIGSEGV", False)], "has the bad address", lambda c: "0x4141414141414141" in c["explanation"],
           lambda c: last(c)["from"]["symbol"] == "overwrite_stack")
    expect("illegal", [("SIGILL", False)], "has its instruction",
           lambda c: place(c["user_stack"][0]) == line("the trap"), lambda c: "run_illegal" in str(last(c)["to"]))
    expect("assert", [("SIGABRT", False)], "is unwound through the C library",
           lambda c: line("the assertion") in map(place, c["user_stack"]) and "itself" in c["explanation"],
           lambda c: "libc.so" in last(c)["to"]["module"])
    expect("null-store", [("SIGSEGV", False)], "has the store and its caller", stores, enters("library_store"))
    expect("catch-abort", [("SIGSEGV", True), ("SIGABRT", False)], "shows the fault that was caught",
           lambda c: stores(c) and c["died_of"] == "SIGABRT", enters("library_store"))
    expect("catch-return", [("SIGSEGV", True)], "shows the first fault only",
           lambda c: c["died_of"] == "SIGSEGV", goes_to_null("call_null"))
    expect("thread", [("SIGILL", False)], "names the thread", lambda c: c["tid"] != c["pid"],
           lambda c: "run_illegal" in str(last(c)["to"]))
    expect("overrun", [("SIGSEGV", False)], "has the long instruction", lambda c: c["user_stack"][0]["symbol"] == "fill",
           lambda c: place(last(c)["from"]) == line("the overrun"))
    expect("refusal", [("SIGILL", False)], "has its function",
           lambda c: "crash_after_refusal" in c["user_stack"][0]["symbol"], skips_no_call)
    check(f"{name}: a signal that is survived is no crash", all(c["comm"] != "survive" for c in crashes), crashes)
    return crashes


def check_manual(crash):
    page = Path("/repo/tools/bpf/lbrsnap/lbrsnap.8").read_text().split(".SS Crashes\n")[-1].split(".SS ")[0]
    documented = {name for text in re.findall(r"^\.TP\n\.BR? (.*)", page, re.M) for name in re.findall(r"[a-z_]+", text)}
    check("a crash has the members that the manual lists", set(crash) == documented, set(crash) ^ documented)


def check_report(name, live, *options):
    result = report("--json", "--debug-dir", "/share", "--vmlinux", "/build/vmlinux", *options, f"/share/{name}.lbr")
    calls = [json.loads(text) for text in result.stdout.splitlines()]
    check(f"the report of {name} is what the tool printed live", calls == read(live), differences(calls, read(live)))


check_calls()
check_crashes("crashes", sys.argv[1] == "yes")
check_manual(check_crashes("user-crashes", True)[0])
check_report("programs", "returns", "--user-stack")
check_report("crashes", "crashes")
