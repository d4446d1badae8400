# SPDX-License-Identifier: GPL-2.0
# Building needs clang, bpftool, libbpf 1.1 or later, libdw, libstdc++, zlib and Zydis 4, but no
# kernel build. OUTPUT is the directory to build in, with a trailing slash.

CLANG ?= clang
BPFTOOL ?= bpftool
PKG_CONFIG ?= pkg-config
INSTALL ?= install
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local

WARNINGS := -Wall -Wextra -Werror
LIBRARIES := libbpf libdw libelf zlib
LIBRARY_CFLAGS := $(shell $(PKG_CONFIG) --cflags $(LIBRARIES))
OBJECTS := $(patsubst %.c,$(OUTPUT)%.o,$(filter-out %.bpf.c,$(wildcard *.c)))
HEADERS := $(filter-out %.skel.h,$(wildcard *.h bpftrace/lbr/*.h include/lbrsnap/*.h))

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: install clean

$(OUTPUT)lbrsnap: $(OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lZydis \
		-lstdc++ -pthread -ldl

$(OUTPUT)probes.o: $(OUTPUT)trace.skel.h
$(OUTPUT)check.o: $(OUTPUT)check.skel.h
$(OUTPUT)text.o: $(OUTPUT)text.skel.h
$(OUTPUT)recorder.o: $(OUTPUT)why.skel.h
$(OUTPUT)syscalls.o: $(OUTPUT)syscalls_64.inc $(OUTPUT)syscalls_32.inc

$(OBJECTS): $(OUTPUT)%.o: %.c $(HEADERS)
	$(CC) -D_GNU_SOURCE -Iinclude $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LIBRARY_CFLAGS) \
		-I$(or $(OUTPUT),.) -c -o $@ $<

# Use -mcpu=v2, because later BPF instruction sets have atomics that Linux 5.10 lacks.
$(OUTPUT)%.bpf.o: %.bpf.c $(HEADERS)
	$(CLANG) --target=bpf -mcpu=v2 -O2 -g -Iinclude $(WARNINGS) $(LIBRARY_CFLAGS) \
		-idirafter /usr/include/$(shell $(CC) -print-multiarch) -c -o $@ $<

$(OUTPUT)%.skel.h: $(OUTPUT)%.bpf.o
	$(BPFTOOL) gen skeleton $< >$@

$(OUTPUT)syscalls_%.inc:
	$(CC) -E -dM -include asm/unistd_$*.h -o $@ - </dev/null
	sed -i -n 's/^#define __NR_\([a-z0-9_]*\) \([0-9]*\)$$/[\2] = "\1",/p' $@

# Pass the directory in the environment, so that the shell expands nothing in its name.
# The link beside the example lets it build where PREFIX/include is not on the compiler's path.
install: export TOP = $(value DESTDIR)$(value PREFIX)
install: $(OUTPUT)lbrsnap
	$(INSTALL) -D -t "$$TOP/bin" $<
	$(INSTALL) -D -m 644 -t "$$TOP/share/man/man8" lbrsnap.8
	$(INSTALL) -D -m 644 -t "$$TOP/share/man/man5" lbrsnap-capture.5
	$(INSTALL) -D -m 644 completion.bash "$$TOP/share/bash-completion/completions/lbrsnap"
	$(INSTALL) -D -m 644 -t "$$TOP/include/lbrsnap" include/lbrsnap/*.h
	$(INSTALL) -D -m 644 -t "$$TOP/share/lbrsnap/lbr" bpftrace/lbr/*
	$(INSTALL) -D -m 644 -t "$$TOP/share/lbrsnap" bpftrace/*.bt
	$(INSTALL) -D -m 644 -t "$$TOP/share/lbrsnap/example" example/*.c
	ln -sfT ../../../include/lbrsnap "$$TOP/share/lbrsnap/example/lbrsnap"

clean:
	$(RM) $(addprefix $(OUTPUT),lbrsnap *.o *.skel.h *.inc)
