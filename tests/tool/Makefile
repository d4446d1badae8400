# SPDX-License-Identifier: GPL-2.0
# Set O to the directory in which to build.

TOOL := ../../tools/bpf/lbrsnap
CFLAGS := -O2 -g -D_GNU_SOURCE -Wall -Wextra -Werror -I$(TOOL) -I$(TOOL)/include
BPF_CC := clang --target=bpf -mcpu=v2 $(CFLAGS) -idirafter /usr/include/x86_64-linux-gnu
INSTALLED := $(wildcard $(TOOL)/include/lbrsnap/*.h)

.DELETE_ON_ERROR:
vpath %.c $(TOOL)/example

all: $(addprefix $(O)/lbr-,calls compat headers headers.bpf.o logged probes refused snapshot unit \
	user-unit) $(O)/pretend.so

$(O)/pretend.so: pretend.c
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $<

$(O)/lbr-calls $(O)/lbr-logged $(O)/lbr-refused: $(O)/lbr-%: %.c
	$(CC) $(CFLAGS) -o $@ $<

$(O)/lbr-compat: compat.c
	$(CC) $(CFLAGS) -m32 -static -nostdlib -fno-pie -o $@ $<

$(O)/lbr-headers: headers.c headers.h $(INSTALLED)
	$(CC) $(CFLAGS) -o $@ $< -lbpf

$(O)/lbr-headers.bpf.o: headers.bpf.c headers.h $(INSTALLED)
	$(BPF_CC) -c -o $@ $<

$(O)/lbr-probes $(O)/lbr-snapshot: $(O)/lbr-%: %.c $(O)/tool-tests/%.skel.h
	$(CC) $(CFLAGS) -I$(O)/tool-tests -o $@ $< -lbpf

$(O)/tool-tests/%.skel.h: %.bpf.c $(wildcard $(TOOL)/bpftrace/lbr/*) $(INSTALLED)
	mkdir -p $(@D)
	$(BPF_CC) -c -o $(@D)/$*.bpf.o $<
	bpftool gen skeleton $(@D)/$*.bpf.o >$@

$(O)/lbr-unit: unit.c $(addprefix $(TOOL)/,symbols.c bpf_lines.c message.c path.c units.c util.c) $(wildcard $(TOOL)/*.h) $(INSTALLED)
	$(CC) $(CFLAGS) -DKALLSYMS='"kallsyms"' -o $@ \
		$(filter %.c,$^) -lbpf -ldw

$(O)/lbr-user-unit: user_unit.c $(addprefix $(TOOL)/,crash.c demangle.c message.c util.c) $(wildcard $(TOOL)/*.h) $(INSTALLED)
	$(CC) $(CFLAGS) -o $@ $(filter %.c,$^) -lstdc++
