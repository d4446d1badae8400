# SPDX-License-Identifier: GPL-2.0
# O: where to build.

CFLAGS := -O2 -g -Wall -Wextra -Werror
GLUE := plugin.c guest.c fpu.c
LOGIC := $(filter-out $(GLUE),$(wildcard *.c))
HEADERS := $(wildcard *.h)

.DELETE_ON_ERROR:

$(O)/lbr-model.so: $(GLUE) $(LOGIC) $(HEADERS) Makefile
	$(CC) $(CFLAGS) -flto -fPIC -shared -fvisibility=hidden \
		$$(pkg-config --cflags glib-2.0) -o $@ $(filter %.c,$^)

$(O)/model-test: $(wildcard ../tests/model/*.[ch]) $(LOGIC) $(HEADERS) Makefile
	$(CC) $(CFLAGS) -fsanitize=undefined -fno-sanitize-recover -I. -o $@ $(filter %.c,$^)
