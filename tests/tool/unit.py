#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Test the parts of the tool that need no kernel: escaping, symbols, paths and the command line.

This script runs in the toolchain.
"""
import json
import os
import random
import re
import subprocess
import tempfile

KALLSYMS = """\
ffffffff81000000 T _stext
ffffffff81000000 T first
ffffffff81000100 T __pi_second
ffffffff81000100 T second
ffffffff81009000 T _etext
ffffffff82000000 D data
ffffffff83000000 T _sinittext
ffffffff83000010 t freed
ffffffff83001000 T _einittext
ffffffffc0000000 t big\t[one]
ffffffffc0008000 t last\t[one]
ffffffffc0100000 t only\t[two]
ffffffffc0200000 t ftrace_trampoline\t[__builtin__ftrace]
ffffffffc0208000 t ftrace_trampoline\t[__builtin__ftrace]
ffffffffc0300000 t kprobe_insn_page\t[__builtin__kprobes]
ffffffffc0308000 t kprobe_optinsn_page\t[__builtin__kprobes]
"""
SYMBOLS = {
    "0": "-", "7f0000001000": "-", "ffffffff80ffffff": "-", "ffffffff81000000": "first",
    "ffffffff81008fff": "second", "ffffffff81009000": "-", "ffffffff82000008": "-",
    "ffffffff83000018": "-", "ffffffffc0007fff": "big", "ffffffffc0008010": "last",
    "ffffffffc0009000": "-", "ffffffffc0100010": "only", "ffffffffc0101000": "-",
    "ffffffffc0200010": "ftrace_trampoline", "ffffffffc0204000": "-",
    "ffffffffc0300fff": "kprobe_insn_page", "ffffffffc0301000": "-", "ffffffffffffffff": "-",
}
# Each path has the records, oldest first, and what lbr-unit must make of them. "thunk" has no
# symbol, and "?" marks a branch that AMD's CPU only speculated.
PATHS = {
    "a wrong-path record is left out": ("work+9>work+20 ?work+30>work+90 work+40>work+50", "kk"),
    "an interrupt through FRED shows": ("work+9>asm_fred_entrypoint_kernel work+40>work+50", "kk!"),
    "a system call through FRED is no interrupt, and hides older ones":
        ("fred_extint+9>work user>asm_fred_entrypoint_user work+40>work+50", "kkk"),
    "a page fault through FRED shows":
        ("user>asm_fred_entrypoint_user fred_hwexc+9>exc_page_fault", "kk!"),
    "an ITS thunk is the tracer's if its caller is":
        ("work+40>work+50 bpf_trace_run2+9>thunk thunk>shared shared+9>shared+20", "kttt"),
    "an ITS thunk is the kernel's if its caller is": ("work+40>thunk thunk>shared", "kk"),
}
NAMES = {
    "f": "f", "_Zbroken": "_Zbroken", "main.(*File).Close": "main.(*File).Close",
    "_ZN5space7checkedEi": "space::checked",
    "_ZN5space7checkedEi.part.0.cold": "space::checked.part.0.cold",
    "_ZN5space7checkedEi@plt": "space::checked@plt",
    "_ZNK3Box4nameB5cxx11EPFviE": "Box::name",
    "_ZN3BoxD2Ev": "Box::~Box",
    "_ZN12_GLOBAL__N_14nameEv": "(anonymous namespace)::name",
    "_Z4nameISt4pairIiiEES0_IT_jEv": "name<std::pair<int, int> >",
    "_ZN3BoxIiE4nameEv": "Box<int>::name",
    "_ZN3BoxgtERKS_": "Box::operator>",
    "_ZN3BoxIiEptEv": "Box<int>::operator->",
    "_ZN3BoxIiEssEi": "Box<int>::operator<=>",
    "_ZlsIiER3BoxS1_T_": "operator<< <int>",
    "_Z14apply_operatorIiEiT_": "apply_operator<int>",
    "_ZThn8_N3Box4nameEv": "non-virtual thunk to Box::name",
    "_ZN4core4name17h66d1f8d853988341E": "_ZN4core4name17h66d1f8d853988341E",
    "_ZZ4mainENKUliE_clEi": "main::{lambda(int)#1}::operator()",
}
MATCHES = {
    "name": ["Box::name", "(anonymous namespace)::name", "name<std::pair<int, int> >", "Box<int>::name"],
    "box::name": ["Box::name", "Box<int>::name"],
    "Box<int>::name": ["Box<int>::name"],
    "_ZN3BoxD2Ev": ["Box::~Box"],
    "operator>": ["Box::operator>"],
    "Box::operator->": ["Box<int>::operator->"],
    "operator<=>": ["Box<int>::operator<=>"],
    "operator<<": ["operator<< <int>"],
    "a*": ["apply_operator<int>"],
    "b*": [], "pair": [], "ox::name": [],
}
MISTAKES = {
    "": "nothing to do",
    "tarce f": "unknown command 'tarce'",
    "trace": "no FUNCTION",
    "trace --inside g f": "put it before --inside",
    "trace ./space::checked": "names no function",
    "trace f --": "no COMMAND",
    "trace f --nope": "unknown option '--nope'",
    "trace f -xz": "unknown option '-z'",
    "trace f --count": "--count needs a value",
    "trace f --count 3x": "must be a number",
    "trace f --count -1": "must be a number",
    "trace f --count 99999999999999999999": "must be a number",
    "trace f --pid 2147483647": "there is no process",
    "trace f --error EINVALID": "unknown error 'EINVALID'",
    "trace f --error 4096": "from 1 to 4095",
    "trace f --filter calls": "Choose from: any,any_call",
    "trace f --entry -x": "no error is known yet",
    "trace f --source --no-lines": "rules out --source",
    "trace f --debug-dir /nowhere": "not a directory",
    "trace --file ,": "--file needs a value",
    "trace --file a.c --no-lines": "--file needs debug info",
    "trace f --null --entry": "no result is known yet",
    "trace f --false --inside g": "follows only error numbers",
    "trace f --summary --args": "Leave out --args",
    "why --stack -- true": "why does not take --stack",
    "hold": "no COMMAND",
    "hold true": "expected -- before 'true'",
    "hold --json -- true": "hold does not take --json",
    "doctor -- true": "runs no COMMAND",
}


def check(name, good):
    print("ok" if good else "not ok", name)


def unit(mode, words, program="unit"):
    return subprocess.run([f"/base/bin/lbr-{program}", mode, *words], check=True,
                          stdout=subprocess.PIPE).stdout.decode("ascii").splitlines()


def random_text(rng):
    pieces = [b"'", b'"', b"\\", b"$(x)", b"%s", b" ", b"\x1b", b"\n", b"a", b"\xed\xa0\x80",
              b"\xc0\x80", b"\xf4\x90\x80\x80", "é€😀".encode(), bytes([rng.randrange(1, 256)])]
    return b"".join(rng.choices(pieces, k=rng.randrange(6)))


def check_escaping():
    rng = random.Random(1)
    texts = [random_text(rng) for _ in range(2000)]
    lines = {mode: unit(mode, texts) for mode in ("text", "json", "shell")}

    check("escaped text is printable", all("".join(each).isprintable() for each in lines.values()))
    check("text reads back", [line.encode().decode("unicode_escape").encode("latin-1")
                              for line in lines["text"]] == texts)
    check("JSON reads back", [json.loads(line).replace("\ufffd", "") for line in lines["json"]] ==
          [text.decode(errors="ignore") for text in texts])
    echoed = subprocess.run("bash", input=("printf '%s\\0' " + " ".join(lines["shell"])).encode(),
                            check=True, stdout=subprocess.PIPE).stdout
    check("shell words read back", echoed.split(b"\0")[:-1] == texts)


def check_symbols():
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        with open("kallsyms", "w", encoding="ascii") as file:
            file.write(KALLSYMS)
        for (address, wanted), got in zip(SYMBOLS.items(), unit("symbol", SYMBOLS), strict=True):
            check(f"{address} is {'a number' if wanted == '-' else 'in ' + wanted}", got == wanted)
        os.chdir("/")


def check_paths():
    names = sorted({name for records, _ in PATHS.values() for name in re.findall(r"[a-z]\w+", records)})
    starts = {name: 0xffffffff81000000 + 0x1000 * i for i, name in enumerate(names)}
    places = {**starts, "user": 0x401000, "thunk": 0xffffffffc0400000}

    def encode(record):
        ends = (end.partition("+") for end in record.lstrip("?").split(">"))
        return ">".join(f"{places[name] + int(offset or 0):x}" for name, _, offset in ends) + \
            f"/{int(record[0] == '?')}"

    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        with open("kallsyms", "w", encoding="ascii") as file:
            file.writelines(f"{start:x} T {name}\n" for name, start in starts.items())
        for name, (records, wanted) in PATHS.items():
            check(name, unit("path", [" ".join(map(encode, records.split()))]) == [wanted])
        os.chdir("/")


def check_units():
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        subprocess.run("echo 'void f(void) {}' >f.c; echo 'int main(void) {}' >main.c;"
                       "clang -g -o program f.c main.c; objcopy -R .debug_aranges program",
                       shell=True, check=True)
        symbols = subprocess.run(["nm", "program"], check=True, capture_output=True, text=True).stdout
        addresses = re.findall(r"^(\w+) T (?:_start|f|main)$", symbols, re.M)
        check("Clang's units are found without .debug_aranges",
              unit("unit", addresses) == ["-", "f.c", "main.c"])
        os.chdir("/")


def check_programs():
    for (symbol, wanted), got in zip(NAMES.items(), unit("name", NAMES, "user-unit"), strict=True):
        check(f"{symbol} reads as {wanted}", got == wanted)
    for pattern, wanted in MATCHES.items():
        check(f"{pattern} selects {len(wanted)} functions",
              [NAMES[symbol] for symbol in unit("match", [pattern, *NAMES], "user-unit")] == wanted)
    check("a fault at a return has the address on the stack",
          unit("fault", ["c3", "8b"], "user-unit") == ["return 0x4141414141414141", "other 0x0"])


def lbrsnap(words):
    return subprocess.run(["/base/bin/lbrsnap", *words], check=False, capture_output=True, text=True)


def check_command_line():
    for line, message in MISTAKES.items():
        result = lbrsnap(line.split())
        check(f"refuses '{line}'", result.returncode == 125 and message in result.stderr)

    options = set(re.findall(r"--[a-z-]+", lbrsnap(["--help"]).stdout)) - {"--nofile"}
    check("help has the options", len(options) > 15)
    for name in "lbrsnap.8", "completion.bash":
        with open(f"/repo/tools/bpf/lbrsnap/{name}", encoding="ascii") as file:
            words = set(re.findall(r"--[a-z-]+", file.read().replace("\\-", "-")))
        check(f"{name} has every option", options <= words)


check_escaping()
check_symbols()
check_paths()
check_programs()
check_units()
check_command_line()
