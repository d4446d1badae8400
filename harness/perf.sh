#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# In the toolchain: build the base's own perf. Debian's lacks the symbols that
# "perf test" looks for in its workloads.
set -eu

mkdir -p /base/perf
make -C /base/stock/tools/perf -j"$(nproc)" O=/base/perf/ DEBUG=1 WERROR=0 BUILD_BPF_SKEL=0 \
	NO_{JEVENTS,LIBBPF,LIBLLVM,LIBPERL,LIBPYTHON,LIBTRACEEVENT,SHELLCHECK,RUST}=1 /base/perf/perf
