# SPDX-License-Identifier: GPL-2.0
# Set O to the directory in which to build. The programs are static, so that a case starts quickly.

CFLAGS := -O2 -Wall -Wextra -Werror -static

all: $(patsubst %.tsv,$(O)/%,$(wildcard *.tsv))

$(O)/%: %.c cases.h
	$(CC) $(CFLAGS) -o $@ $<
