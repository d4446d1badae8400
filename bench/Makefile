# SPDX-License-Identifier: GPL-2.0
# Set O to the directory in which to build.

WARNINGS := -Wall -Wextra -Werror

.DELETE_ON_ERROR:

all: $(O)/lbr-bench $(O)/lbr-unwatched

$(O)/lbr-unwatched: unwatched.c $(wildcard ../model/*.h)
	$(CC) -O2 $(WARNINGS) -o $@ $<

$(O)/lbr-bench: $(filter-out %.bpf.c unwatched.c,$(wildcard *.[ch])) $(wildcard ../model/*.h) \
		$(O)/probes.skel.h $(O)/hooks.skel.h
	$(CC) -O2 -g -D_GNU_SOURCE $(WARNINGS) -I$(O) -I../model -o $@ $(filter %.c,$^) -lbpf

$(O)/%.skel.h: %.bpf.c flags.h
	clang --target=bpf -O2 -g $(WARNINGS) -idirafter /usr/include/x86_64-linux-gnu \
		-c -o $(O)/$*.o $<
	bpftool gen skeleton $(O)/$*.o >$@
