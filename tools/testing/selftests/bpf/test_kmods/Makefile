# SPDX-License-Identifier: GPL-2.0
obj-m := $(patsubst %.c,%.o,$(filter-out %.mod.c,$(notdir $(wildcard $(src)/*.c))))
ccflags-y := -I$(src)

# Only a kernel without kfuncs has this header.
ifneq ($(wildcard $(src)/bpf_test_lend.h),)
CFLAGS_bpf_test_branches.o := -DLENT_FIRST_ID=156 -include $(src)/bpf_test_lend.h
endif
