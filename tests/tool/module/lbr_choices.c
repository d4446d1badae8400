// SPDX-License-Identifier: GPL-2.0
/* Writing anything to the parameter "run" calls each of these functions, for choices.sh. */
#include <linux/err.h>
#include <linux/module.h>

/* The compiler must not learn from such a function's body, nor change how it is called. */
#define opaque __attribute__((__noipa__))

static int found;
static char long_text[300];

static opaque void *choice_find(int key)
{
	if (key < 0)
		return ERR_PTR(-EINVAL);
	return key ? &found : NULL;
}

static opaque bool choice_allows(int key)
{
	return key;
}

static opaque int choice_takes(short small, unsigned int big, bool flag, const char *text,
			       const char *missing, const char *too_long)
{
	return -EINVAL;
}

static opaque int choice_passes_on(int key)
{
	int err = choice_takes(-2, 4000000000, true, "a\"\033\n", NULL, long_text);

	found += key;
	return err;
}

static int run(const char *text, const struct kernel_param *param)
{
	memset(long_text, 'x', sizeof(long_text) - 1);
	for (int key = -1; key <= 1; key++) {
		choice_find(key);
		choice_allows(key);
	}

	choice_passes_on(1);
	choice_passes_on(2);
	return 0;
}
module_param_call(run, run, NULL, NULL, 0200);

MODULE_DESCRIPTION("Results and arguments for the tests of lbrsnap");
MODULE_LICENSE("GPL");
