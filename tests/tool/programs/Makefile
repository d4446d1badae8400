# SPDX-License-Identifier: GPL-2.0
# Set O to the directory in which to build.

CFLAGS := -O2 -g -Wall -Wextra -Werror -fno-stack-protector

all: $(addprefix $(O)/,sample throws foreign split)

$(O)/libsample.so: library.c sample.h
	$(CC) $(CFLAGS) -shared -fPIC -o $@ $<

$(O)/sample: sample.c sample.h $(O)/libsample.so
	$(CC) $(CFLAGS) -D_GNU_SOURCE -fno-omit-frame-pointer -fPIE -pie -o $@ $< -L$(O) -lsample \
		-Wl,-rpath,'$$ORIGIN' -Wl,-z,now

$(O)/throws: throws.cc
	$(CXX) $(CFLAGS) -no-pie -o $@ $<

$(O)/foreign: foreign.c
	clang $(CFLAGS) -o $@ $<

$(O)/split: $(O)/sample
	objcopy --only-keep-debug $< $@.debug
	objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@
