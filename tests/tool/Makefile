# SPDX-License-Identifier: GPL-2.0
# Set O to the directory in which to build.

TOOL := ../../tools/bpf/lbrsnap
CFLAGS := -O2 -g -D_GNU_SOURCE -Wall -Wextra -Werror -I$(TOOL)

.DELETE_ON_ERROR:
vpath %.c $(TOOL)/example

all: $(addprefix $(O)/lbr-,calls compat logged probes refused snapshot unit) $(O)/pretend.so

$(O)/pretend.so: pretend.c
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $<

$(O)/lbr-calls $(O)/lbr-logged $(O)/lbr-refused: $(O)/lbr-%: %.c
	$(CC) $(CFLAGS) -o $@ $<

$(O)/lbr-compat: compat.c
	$(CC) $(CFLAGS) -m32 -static -nostdlib -fno-pie -o $@ $<

$(O)/lbr-probes $(O)/lbr-snapshot: $(O)/lbr-%: %.c $(O)/tool-tests/%.skel.h
	$(CC) $(CFLAGS) -I$(O)/tool-tests -o $@ $< -lbpf

$(O)/tool-tests/%.skel.h: %.bpf.c $(wildcard $(TOOL)/bpftrace/lbr/*)
	mkdir -p $(@D)
	clang --target=bpf -mcpu=v2 $(CFLAGS) -idirafter /usr/include/x86_64-linux-gnu -c -o $(@D)/$*.bpf.o $<
	bpftool gen skeleton $(@D)/$*.bpf.o >$@

$(O)/lbr-unit: unit.c $(addprefix $(TOOL)/,symbols.c bpf_lines.c message.c path.c units.c util.c) $(wildcard $(TOOL)/*.h)
	$(CC) $(CFLAGS) -DKALLSYMS='"kallsyms"' -o $@ \
		$(filter %.c,$^) -lbpf -ldw
