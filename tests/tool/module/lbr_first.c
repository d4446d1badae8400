// SPDX-License-Identifier: GPL-2.0
/* This module refuses any value for its parameter, and is unloaded straight afterwards. */
#include <linux/module.h>

#ifndef REFUSE
#define REFUSE first_refuses
#endif

static int REFUSE(const char *value, const struct kernel_param *param)
{
	return -ENODEV;
}
module_param_call(value, REFUSE, NULL, NULL, 0200);

MODULE_DESCRIPTION("A module that comes and goes");
MODULE_LICENSE("GPL");
