# SPDX-License-Identifier: GPL-2.0
# Needs clang, bpftool and libbpf 1.3 or later, but no kernel build.
# OUTPUT is the directory to build in, with a trailing slash.

CLANG ?= clang
BPFTOOL ?= bpftool
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Werror
LIBBPF_CFLAGS := $(shell $(PKG_CONFIG) --cflags libbpf)
SOURCES := $(filter-out %.bpf.c,$(wildcard *.c))
HEADERS := $(filter-out %.skel.h,$(wildcard *.h))

.DELETE_ON_ERROR:
.PHONY: clean

$(OUTPUT)lbrsnap: $(SOURCES) $(HEADERS) $(OUTPUT)trace.skel.h
	$(CC) -D_GNU_SOURCE $(WARNINGS) $(CFLAGS) $(LIBBPF_CFLAGS) -I$(or $(OUTPUT),.) \
		$(LDFLAGS) -o $@ $(SOURCES) $(shell $(PKG_CONFIG) --libs libbpf)

$(OUTPUT)trace.bpf.o: trace.bpf.c event.h
	$(CLANG) --target=bpf -O2 -g $(WARNINGS) $(LIBBPF_CFLAGS) \
		-idirafter /usr/include/$(shell $(CC) -print-multiarch) -c -o $@ $<

$(OUTPUT)trace.skel.h: $(OUTPUT)trace.bpf.o
	$(BPFTOOL) gen skeleton $< >$@

clean:
	$(RM) $(addprefix $(OUTPUT),lbrsnap trace.bpf.o trace.skel.h)
