# SPDX-License-Identifier: GPL-2.0
obj-m := $(patsubst %.c,%.o,$(filter-out %.mod.c,$(notdir $(wildcard $(src)/*.c))))
ccflags-y := -I$(src)

ifndef CONFIG_DEBUG_INFO_BTF_MODULES
CFLAGS_bpf_test_branches.o := -DLENT_FIRST_ID=156 -include $(src)/bpf_test_lend.h
endif
