#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""stored.py TOOL NR_MUTANTS

Read the captures in stored/: whole, cut short, damaged, and as seeded mutants with valid checksums.
TOOL should be built with sanitizers. Users have files like these, so they must never be made anew.
Beside each is the JSON that the tool printed as it made the capture.
"""
import json
import random
import re
import sys
from pathlib import Path

from capture_file import FAILURE, HEADER, Fields, blocks, check, number, report, seal

TOOL, NR_MUTANTS = sys.argv[1], int(sys.argv[2])
STORED = Path(__file__).with_name("stored")
DETAILS = {
    "trace": ["--args", "--time", "--stack", "--user-stack", "--cause"],
    "program": ["--args", "--time", "--user-stack"],
    "module": ["--args", "--stack"],
    "why": ["--path"],
    "crash": [],
}
CAPTURES = {path.stem: path.read_bytes() for path in sorted(STORED.glob("*.lbr"))}


def read(data, *options):
    return report("--no-lines", *options, "-", stdin=data, tool=TOOL, ASAN_OPTIONS="detect_leaks=0")


def details(name):
    return DETAILS[name.split("-")[1]]


def contains(new, old):
    """Later releases may add members."""
    if isinstance(old, dict):
        return isinstance(new, dict) and all(key in new and contains(new[key], old[key]) for key in old)
    if isinstance(old, list):
        return isinstance(new, list) and len(new) == len(old) and all(map(contains, new, old))
    return new == old


def check_whole(name, data):
    result = read(data, "--json", *details(name))
    wanted = [json.loads(line) for line in STORED.joinpath(name + ".json").read_text().splitlines()]
    check(f"the stored capture {name} opens whole", wanted and not result.returncode and
          contains([json.loads(line) for line in result.stdout.splitlines()], wanted), result)

    parts = blocks(data)
    later = seal([parts[0], (99, b"new"), *((kind, fields + b"\2") for kind, fields in parts[1:])])
    check(f"{name} is laid out as the manual says, and may get new blocks and fields",
          seal(parts) == data and read(later, "--json", *details(name)).stdout == result.stdout, "")


def check_broken(name, data, rng):
    whole, first = read(data, "--json").stdout, len(seal(blocks(data)[:1]))

    cuts = [read(data[:size], "--json") for size in [len(data) - 1, *rng.sample(range(first, len(data)), 30)]]
    check(f"{name} gives what it holds wherever it is cut, and says so", cuts[0].stdout == whole and
          all(not r.returncode and whole.startswith(r.stdout) and "cut short" in r.stderr for r in cuts), cuts[:2])

    wrong = []
    for at in rng.sample(range(len(HEADER), len(data)), 40):
        result = read(data[:at] + bytes([data[at] ^ 1 << rng.randrange(8)]) + data[at + 1:], "--json")
        if result.returncode != 125 or "is damaged" not in result.stderr or not whole.startswith(result.stdout):
            wrong.append((at, result))
    check(f"{name} gets an error for any flipped bit, and shows nothing wrong", not wrong, wrong[:1])


def with_unknown_call(kind, data):
    """The tool names a system call that it does not know after the kernel's function."""
    if kind != FAILURE:
        return kind, data
    fields = Fields(data)
    fields.numbers(3)
    fields.text()
    head = data[:fields.tell()]
    fields.number()
    return kind, head + number(999) + fields.read()


def check_texts(name, data):
    """Put an escape character into each word of the report that comes from the capture, in turn."""
    parts, wrong, nr_escaped = [with_unknown_call(*part) for part in blocks(data)], [], 0
    for word in sorted(set(re.findall("[A-Za-z_]{3,}", read(seal(parts), *details(name)).stdout))):
        changed = [(kind, fields.replace(word.encode(), word[:-1].encode() + b"\x1b")) for kind, fields in parts]
        if changed != parts:
            result = read(seal(changed), *details(name))
            nr_escaped += "\\x1b" in result.stdout
            wrong += re.findall(".*\x1b.*", result.stdout + result.stderr)
    check(f"no text in {name} reaches the terminal as a control character", nr_escaped and not wrong, wrong[:2])


def check_refusals():
    data = CAPTURES["v1-trace"]
    parts = blocks(data)
    for what, bad, options, words in (
        ("an empty file", b"", (), "holds nothing"),
        ("a text", b"do_prlimit returned -22 (EINVAL)\n", (), "is not a capture"),
        ("a file with CRLF", data.replace(b"\n", b"\r\n"), (), "copied as text"),
        ("a later version", data[:16] + b"\2" + data[17:], (), "Use a later lbrsnap"),
        ("a lost block", seal(parts[:2]) + data[len(seal(parts[:3])):], (), "is damaged"),
        ("two captures in one file", data + data, (), "goes on after its end"),
        ("an option of the other command", data, ("--path",), "--path does not go with"),
        ("an option for tracing", data, ("--entry",), "does not take --entry"),
    ):
        result = read(bad, *options)
        check(f"a report refuses {what}", result.returncode == 125 and words in result.stderr, result.stderr)


def mutate(parts, rng):
    # Most blocks are symbols, so choose the kind first.
    kind = rng.choice(sorted({kind for kind, _ in parts}))
    i = rng.choice([i for i, part in enumerate(parts) if part[0] == kind])
    data = bytearray(parts[i][1])
    at, way = rng.randrange(len(data) or 1), rng.randrange(10)

    if way < 5 and data:
        # Keep the top bit, so that the fields after this one stay in place.
        data[at] ^= rng.choice([1, 2, 4, 16, rng.randrange(128)])
    elif way == 5:
        data[at:at + 1] = rng.choice([b"\0", b"\1", b"\x1b", b"\xfe\xff\xff\xff\x0f", b"\xff" * 9 + b"\1"])
    elif way == 6:
        data[at:at] = data[rng.randrange(at + 1):at]
    elif way == 7:
        parts.insert(rng.randrange(len(parts)), parts[i])
        return
    elif way == 8 and len(parts) > 1:
        del parts[i]
        return
    else:
        kind = rng.randrange(16)
    parts[i] = kind, bytes(data)


def check_mutants():
    wrong, nr_read = [], 0
    for seed in range(NR_MUTANTS):
        rng = random.Random(seed)
        name = rng.choice(sorted(CAPTURES))
        parts = blocks(CAPTURES[name])
        for _ in range(rng.choice([1, 1, 2, 4])):
            mutate(parts, rng)

        options = rng.choice([[], ["--json"]]) + rng.choice([details(name), details(name), ["--all"]])
        result = read(seal(parts), *options)
        nr_read += not result.returncode
        if result.returncode not in (0, 125) or re.search("[^ -~\n]|Sanitizer|runtime error", result.stdout + result.stderr):
            wrong.append(f"seed {seed}: {result.stderr[:1200]}")
        elif "--json" in options:
            list(map(json.loads, result.stdout.splitlines()))

    print(f"    {nr_read} of {NR_MUTANTS} mutants were read to their end")
    check("no mutant of a capture breaks the reader", not wrong and nr_read > NR_MUTANTS / 5, "\n".join(wrong[:2]))


for stem, capture in CAPTURES.items():
    check_whole(stem, capture)
    check_broken(stem, capture, random.Random(stem))
    check_texts(stem, capture)
check_refusals()
check_mutants()
