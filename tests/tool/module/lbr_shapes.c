// SPDX-License-Identifier: GPL-2.0
/*
 * These functions fail in the ways that could mislead the tool. Writing one of their names to the
 * parameter "run" calls it. causes.sh finds their lines by the comments.
 */
#include <linux/module.h>

/* The compiler must not learn from such a function's body, nor change how it is called. */
#define opaque __attribute__((__noipa__))

struct request {
	int is_bad;
	int error;
	unsigned int flags;
	int size;
};

static struct request request = { .is_bad = 1, .flags = 1 };
static int nr_notes;

static opaque int shape_parse(int is_bad)
{
	return is_bad ? -EINVAL : 0;
}

static opaque int shape_undo(int is_bad)
{
	return is_bad ? -EINVAL : 0;
}

static opaque void note(void)
{
	nr_notes++;
}

/* This takes more branches than any LBR holds. */
static opaque void clean_up(void)
{
	for (int i = 0; i < 20; i++)
		note();
}

static opaque int passes_on(struct request *r)
{
	int err = shape_parse(r->is_bad);

	clean_up();
	return err;
}

static opaque int gives_own_number(struct request *r)
{
	if (shape_parse(r->is_bad)) {
		clean_up();
		return -EINVAL;
	}
	return 0;
}

static opaque int tolerates(struct request *r)
{
	if (shape_parse(r->is_bad))
		clean_up();
	if (r->flags)
		return -EINVAL;
	note();
	return 0;
}

static opaque int tolerates_below(struct request *r)
{
	int err = tolerates(r);

	clean_up();
	return err;
}

static opaque int undoes(struct request *r)
{
	int err = shape_parse(r->is_bad);

	if (err)
		shape_undo(r->is_bad);
	return err;
}

static opaque int undoes_own_failure(struct request *r)
{
	if (!r->flags)
		return 0;
	if (shape_undo(r->is_bad))
		note();
	return -EINVAL;
}

static opaque int goes_through_memory(struct request *r)
{
	r->error = shape_parse(r->is_bad);
	clean_up();
	return r->error;
}

/* The compiler makes variants of these two, and drops the result of the first. */
static noinline int loses_result(struct request *r)
{
	return shape_parse(r->is_bad);
}

static noinline int keeps_result(struct request *r)
{
	return shape_undo(r->is_bad);
}

static opaque int calls_variants(struct request *r)
{
	loses_result(r);
	note();
	return keeps_result(r) ? -EIO : 0;
}

static opaque int folds_checks(struct request *r)
{
	unsigned int flags = r->flags;

	if (flags & 1) /* the check that fails */
		return -EINVAL;
	if (flags & 4) /* its neighbour */
		return -EINVAL;
	note();
	return 0;
}

/* This goes deeper than the kernel can keep track of hooked returns. */
static opaque int descend(struct request *r, int depth)
{
	int err = depth ? descend(r, depth - 1) : shape_parse(r->is_bad);

	note();
	return err;
}

static opaque int recurses(struct request *r)
{
	return descend(r, 150);
}

#define SHAPE(name) { #name, name }

static const struct {
	const char *name;
	int (*call)(struct request *r);
} shapes[] = {
	SHAPE(passes_on), SHAPE(gives_own_number), SHAPE(tolerates), SHAPE(tolerates_below),
	SHAPE(undoes), SHAPE(undoes_own_failure), SHAPE(goes_through_memory), SHAPE(calls_variants),
	SHAPE(folds_checks), SHAPE(recurses),
};

static int run(const char *name, const struct kernel_param *param)
{
	for (int i = 0; i < ARRAY_SIZE(shapes); i++)
		if (sysfs_streq(name, shapes[i].name))
			return shapes[i].call(&request);

	return -ENOENT;
}
module_param_call(run, run, NULL, NULL, 0200);

MODULE_DESCRIPTION("Failures for the tests of lbrsnap");
MODULE_LICENSE("GPL");
