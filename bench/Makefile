# SPDX-License-Identifier: GPL-2.0
# O: where to build

WARNINGS := -Wall -Wextra -Werror

.DELETE_ON_ERROR:

$(O)/lbr-bench: main.c cost.c waste.c bench.h ../model/stats.h $(O)/probes.skel.h
	$(CC) -O2 -g -D_GNU_SOURCE $(WARNINGS) -I$(O) -I../model -o $@ $(filter %.c,$^) -lbpf

$(O)/probes.skel.h: probes.bpf.c
	clang --target=bpf -O2 -g $(WARNINGS) -idirafter /usr/include/x86_64-linux-gnu \
		-c -o $(O)/probes.o $<
	bpftool gen skeleton $(O)/probes.o >$@
