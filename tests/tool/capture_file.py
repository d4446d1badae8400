# SPDX-License-Identifier: GPL-2.0
"""Take captures apart and put them together as lbrsnap-capture(5) says, and run lbrsnap report."""
import io
import os
import struct
import subprocess
import zlib

HEADER = b"lbrsnap capture\n" + struct.pack("<I", 1)
FAILURE = 13


def check(name, is_ok, evidence):
    print("ok" if is_ok else "not ok", name)
    if not is_ok:
        print("   ", str(evidence)[-3000:])


def differences(one, other, where=""):
    """Return the innermost parts in which two values of JSON differ."""
    if isinstance(one, dict) and isinstance(other, dict) and one.keys() == other.keys():
        return [found for key in one for found in differences(one[key], other[key], f"{where}.{key}")]
    if isinstance(one, list) and isinstance(other, list) and len(one) == len(other):
        return [found for i, pair in enumerate(zip(one, other)) for found in differences(*pair, f"{where}[{i}]")]
    return [] if one == other else [(where, str(one)[:200], str(other)[:200])]


def stretches(visit, into):
    """Append the sources of the moves in why's JSON to the last list of into, and start a new list at each gap."""
    for move in visit["moves"]:
        if move["after_gap"]:
            into.append([])
        if move["from"] and move["kind"] != "interrupt":
            into[-1].append(int(move["from"], 16))
        if move["callee"]:
            stretches(move["callee"], into)
    return into


class Fields(io.BytesIO):
    def number(self):
        value = shift = 0
        while True:
            (byte,) = self.read(1)
            value, shift = value | (byte & 127) << shift, shift + 7
            if byte < 128:
                return value >> 1 ^ -(value & 1)

    def numbers(self, count):
        return [self.number() for _ in range(count)]

    def text(self):
        return self.read(self.number())


def number(value):
    value, data = value << 1 ^ value >> 63, bytearray()
    while value > 127:
        data.append(value & 127 | 128)
        value >>= 7
    return bytes([*data, value])


def blocks(data):
    """Return the type and the data of each block."""
    found, at = [], len(HEADER)
    while at < len(data):
        kind, size = struct.unpack_from("<II", data, at)
        found.append((kind, data[at + 16:at + 16 + size]))
        at += 16 + size
    return found


def seal(parts):
    """Return a capture with these blocks, and with the right checksums."""
    pieces, checksum = [HEADER], 0
    for kind, data in parts:
        start = struct.pack("<III", kind, len(data), zlib.crc32(data))
        checksum = zlib.crc32(start, checksum)
        pieces += [start, struct.pack("<I", checksum), data]
    return b"".join(pieces)


def report(*options, stdin=b"", tool="lbrsnap", wrapper=(), **environment):
    result = subprocess.run([*wrapper, tool, "report", *options], input=stdin, capture_output=True, timeout=120,
                            env={**os.environ, **environment}, check=False)
    result.stdout, result.stderr = (text.decode("latin-1") for text in (result.stdout, result.stderr))
    return result
