#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0
"""Read the captures that captures.sh has left in /share, on a machine that runs another kernel."""
import json
import os
import re
import subprocess
import tempfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

from capture_file import blocks, check, report, seal

LINES = ("--vmlinux", "/build/vmlinux")


def objects(*options, **environment):
    return [json.loads(line) for line in report("--json", *options, **environment).stdout.splitlines()]


def check_elsewhere():
    live = Path("/share/module.json").read_text()
    result = report("--json", "-s", "--args", "--time", "--stack", "--user-stack", "--cause", *LINES, "--debug-dir",
                    "/build/tool-modules", "/share/module.lbr")
    check("a report is what the tool printed live, with a module's lines",
          result.stdout == live and live.count("\n") == 3 and "lbr_shapes.c" in live, result)

    text = report(*LINES, "/share/mount.lbr").stdout.split("most likely ended the command:")[-1]
    check("the reader's debug info names the check that the writer could not",
          re.search(r"because  mm/shmem.c:\d+ in shmem_parse_one\n +if \(\*rest\)", text), text)

    calls = objects("--cause", "--args", "--stack", *LINES, "/share/limits.lbr")
    check("a report has the details that the capture was not asked for",
          len(calls) == 12 and calls[0]["args"][1]["name"] == "resource" and calls[0]["stack"][0]["frames"] and
          any("rlim_cur > new_rlim->rlim_max" in str(call["cause"]) for call in calls), calls[:1])
    check("a report chooses calls", [len(objects("--no-lines", *options, "/share/limits.lbr")) for options in
          (("-e", "eperm"), ("-c", "2"), ("--comm", "LBR-calls"), ("--comm", "other"), ("-p", str(calls[0]["pid"])))] ==
          [3, 2, 12, 0, 12], calls[:1])
    check("a report counts paths",
          sum(path["count"] for path in objects("--summary", "--no-lines", "/share/limits.lbr")) == 12, "")

    result = report("--vmlinux", "/base/bin/lbrsnap", "/share/limits.lbr")
    check("a report refuses the debug info of another build",
          result.returncode == 125 and "another build than the one that was traced" in result.stderr, result)


def check_package():
    data = Path("/share/limits.lbr").read_bytes()
    parts = blocks(data)
    release = Path("/build/include/config/kernel.release").read_text().strip()

    for builder, words, package in (("Debian", " Debian ", f"linux-image-{release}-dbg"),
                                    ("Ubuntu", "-Ubuntu ", f"linux-image-{release}-dbgsym"), ("the user", 8 * " ", "it")):
        start = re.sub(rb"( #\d).{8}", rb"\1" + words.encode(), parts[0][1], count=1)
        result = report("-", stdin=seal([(parts[0][0], start), *parts[1:]]))
        check(f"a report says what to install for a kernel from {builder}", f"Install {package}," in result.stderr,
              result.stderr)


def check_debuginfod(scratch):
    # The real server listens on every address, so only programs.sh runs it, inside the guest.
    build_id = re.search(r"Build ID: (\w+)", subprocess.check_output(["readelf", "-n", "/build/vmlinux"], text=True))[1]
    served = Path(scratch, "served/buildid", build_id)
    served.mkdir(parents=True)
    served.joinpath("debuginfo").symlink_to("/build/vmlinux")
    served.joinpath("source").symlink_to("/")
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *message):
            requests.append(message)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=f"{scratch}/served")) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        environment = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
                       "DEBUGINFOD_CACHE_PATH": f"{scratch}/cache"}
        report("--no-lines", "/share/limits.lbr", **environment)
        check("--no-lines asks no server", not requests, requests)
        without_source = ["unshare", "-m", "--propagation=unchanged", "sh", "-c", 'mount -t tmpfs none /linux && "$@"', "sh"]
        result = report("-s", "/share/limits.lbr", wrapper=without_source, **environment)
        server.shutdown()

    check("debuginfod serves the debug info and the source",
          re.search(r"from kernel/sys.c:\d+  \| if \(new_rlim->rlim_cur > ", result.stdout) and
          "fetching the debug info of the kernel" in result.stderr, (result.stdout[:600], result.stderr, requests))

    result = report("/share/limits.lbr", **{**environment, "DEBUGINFOD_CACHE_PATH": f"{scratch}/empty"})
    check("a server that is down only costs the lines",
          result.returncode == 0 and "no source lines for vmlinux" in result.stderr and "do_prlimit+0x" in result.stdout,
          result.stderr)


os.chdir("/share")
check_elsewhere()
check_package()
with tempfile.TemporaryDirectory(dir="/share") as directory:
    check_debuginfod(directory)
