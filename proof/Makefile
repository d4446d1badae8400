# SPDX-License-Identifier: GPL-2.0
# O: where to build. The module in rig is built for each kernel.
# LENT_FIRST_ID: set for a kernel without kfuncs

WARNINGS := -Wall -Wextra -Werror

.DELETE_ON_ERROR:

$(O)/lbr-proof: $(filter-out %.bpf.c,$(wildcard *.[ch])) ../model/queries.h ../bench/setup.c \
		$(O)/sweep.skel.h $(O)/soak.skel.h
	$(CC) -O2 -g -D_GNU_SOURCE $(WARNINGS) -I$(O) -I../bench -I../model -o $@ $(filter %.c,$^) -lbpf

$(O)/%.skel.h: %.bpf.c shot.bpf.h shared.h rig/targets.h ../model/queries.h
	clang --target=bpf -O2 -g $(WARNINGS) -I../bench -I../model $(LENT_FIRST_ID:%=-DLENT_FIRST_ID=%) \
		-idirafter /usr/include/x86_64-linux-gnu -c -o $(O)/$*.o $<
	bpftool gen skeleton $(O)/$*.o name $*_bpf >$@
