#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""tail_calls.py TOOL

Take stored captures of a system call that starts with a tail call, and give them rare accidents.
Linux before 6.14 reports the exits of a function and of its tail caller in one pass, with the same
records, and v1-why-rethook is from such a kernel.
"""
import json
import sys
from collections import Counter, namedtuple
from pathlib import Path

from capture_file import FAILURE, Fields, blocks, check, number, report, seal, stretches

ENTRY, EXIT, RECORDS = range(3)
NR_WORDS = {ENTRY: 6, EXIT: 1, RECORDS: 0}
Piece = namedtuple("Piece", "kind function return_address records words")


class Capture:
    def __init__(self, name):
        self.parts = blocks(Path(__file__).with_name("stored").joinpath(name + ".lbr").read_bytes())
        # A block whose first field is 0 has a message of the command, and no error.
        (self.at,) = (i for i, (kind, data) in enumerate(self.parts) if kind == FAILURE and data[0])

        fields = Fields(self.parts[self.at][1])
        fields.numbers(3)
        fields.text()
        mask = fields.numbers(5)[-1]
        for argument in range(6):
            fields.number()
            if mask >> argument & 1:
                fields.text()

        self.head, self.pieces = fields.getvalue()[:fields.tell()], []
        while fields.number():
            kind, *addresses, nr_records = fields.numbers(4)
            self.pieces.append(Piece(kind, *addresses, fields.numbers(2 * nr_records), fields.numbers(NR_WORDS[kind])))

    def report(self, pieces):
        chain = [n for p in pieces for n in (1, *p[:3], len(p.records) // 2, *p.records, *p.words)]
        self.parts[self.at] = FAILURE, self.head + b"".join(map(number, [*chain, 0]))
        return report("--no-lines", "--json", "--path", "-", stdin=seal(self.parts), tool=sys.argv[1],
                      ASAN_OPTIONS="detect_leaks=0")

    def explain(self, pieces):
        return json.loads(self.report(pieces).stdout)


def branches(call):
    return Counter(source for stretch in stretches(call["path"], [[]]) for source in stretch)


def outline(visit):
    return f"{visit['function']}({' '.join(outline(move['callee']) for move in visit['moves'] if move['callee'])})"


def check_interrupts(capture):
    pieces, whole = capture.pieces, capture.explain(capture.pieces)
    seconds = [i for i in range(1, len(pieces)) if pieces[i].kind == pieces[i - 1].kind == EXIT and
               pieces[i].return_address == pieces[i - 1].return_address]
    check("two exits in one pass leave a whole path and a cause", seconds and not whole["gaps"] and whole["cause"], whole)

    wrong = [i for i in seconds
             if capture.explain([*pieces[:i], Piece(RECORDS, 0, 0, pieces[i].records, []), *pieces[i:]]) != whole]
    check("an interrupt between the two exits changes nothing", not wrong, wrong)


def check_lost_start(name):
    """A long call loses its oldest pieces. Drop any number of those before the entry of the function that fails."""
    capture = Capture(name)
    pieces, whole = capture.pieces, capture.explain(capture.pieces)
    failing = next(i for i, p in enumerate(pieces) if p.kind == EXIT and (p.words[0] + whole["errno"]) % 2**32 == 0)
    entry = max(i for i in range(failing) if pieces[i][:2] == (ENTRY, pieces[failing].function))
    calls = [capture.explain([first, *pieces[start + 1:]]) for start in range(entry + 1)
             for first in (pieces[start], pieces[start]._replace(records=[]))]
    check(f"{name} keeps its cause if its start is lost", all(c["cause"] == whole["cause"] for c in calls),
          [c["via"] for c in calls])
    check(f"{name} then shows no branch twice", not any(branches(c) - branches(whole) for c in calls), calls)


def check_endless_chain(capture):
    """Each of these exits makes the one before it its callee."""
    exits = [p._replace(records=[0, 0], return_address=0) for p in capture.pieces if p.kind == EXIT]
    result = capture.report(exits * 3000)
    check("a chain of more tail calls than any stack holds is cut off",
          not result.returncode and result.stdout.count("tail_call") <= 4096, result.stderr)


def check_endless_returns(capture):
    """Each return to another function nests the tree under that, and each piece ends in a new leaf."""
    write = capture.explain(capture.pieces)["path"]["moves"][0]["callee"]
    call = next(move for move in write["moves"] if move["callee"] and move["callee"]["function"] == "vfs_write")
    call_site, inner_return, outer_return = (int(move["from"], 16) - 2**64 for move in
                                             (call, call["callee"]["moves"][-1], write["moves"][-1]))
    entry = next(p for p in capture.pieces if p.kind == ENTRY and p.return_address == call_site + 5)
    records = [call_site, entry.function, *[outer_return, entry.return_address] * 30, inner_return, entry.return_address]
    result = capture.report([Piece(RECORDS, 0, 0, records, [])] * 7600)
    check("a chain of more returns than any stack holds is cut off", not result.returncode, result.stderr)


def check_unseen_jump(capture):
    """Without an LBR, only the gate in a return address shows a tail call. Here its maker's entry is lost too."""
    helper_in, helper_out, inner_in, inner_out, *outer = (p._replace(records=[]) for p in capture.pieces[8:14])
    gate = outer[0].return_address

    def as_tail_call(entry, end):
        return entry._replace(return_address=gate), end._replace(return_address=gate, words=inner_out.words)

    tree = outline(capture.explain([*as_tail_call(helper_in, helper_out), inner_out, *outer])["path"])
    check("a tail call without a seen caller keeps the callers above that",
          tree == "__x64_sys_write(ksys_write(vfs_write(fdget_pos())))", tree)

    tree = outline(capture.explain([helper_in, helper_out, *as_tail_call(inner_in, inner_out), *outer])["path"])
    check("a tail caller that has called a helper is visited once",
          tree == "__x64_sys_write(ksys_write(fdget_pos() vfs_write()))", tree)


check_interrupts(Capture("v1-why-rethook"))
check_lost_start("v1-why-rethook")
check_lost_start("v1-why-tail")
check_endless_chain(Capture("v1-why-rethook"))
check_endless_returns(Capture("v1-why-tail"))
check_unseen_jump(Capture("v1-why-tail"))
