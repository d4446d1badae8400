// SPDX-License-Identifier: GPL-2.0
/* This module has the same code under other names, and so gets the same addresses. */
#define REFUSE second_refuses
#include "lbr_first.c"
