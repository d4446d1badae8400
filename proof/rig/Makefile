# SPDX-License-Identifier: GPL-2.0
obj-m := rig.o
CFLAGS_rig.o := -I$(src)

ifdef LENT_FIRST_ID
CFLAGS_rig.o += -DLENT_FIRST_ID=$(LENT_FIRST_ID) -include $(LEND_HEADER)
endif
