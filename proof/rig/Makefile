# SPDX-License-Identifier: GPL-2.0
obj-m := rig.o
CFLAGS_rig.o := -I$(src)
