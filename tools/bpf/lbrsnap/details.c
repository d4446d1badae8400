// SPDX-License-Identifier: GPL-2.0
/* Lay out an event, which has only the parts that the options ask for. */
#include "capture.h"
#include "options.h"

struct event_layout details_layout(void)
{
	/* The reader of a capture may ask for any part. */
	bool has_all = options->output || is_report();
	struct event_layout layout = {
		.is_nested = options->inside.nr || options->stack || has_all,
	};

	layout.size = layout.is_nested ? sizeof(struct nested_event) : sizeof(struct event);
	if (options->args || has_all) {
		layout.args_at = layout.size;
		layout.size += sizeof(struct args);
	}
	if (options->user_stack || has_all) {
		layout.user_stack_at = layout.size;
		layout.size += sizeof(struct user_stack);
	}

	return layout;
}

const struct args *details_args(const struct event *event)
{
	return (const void *)event + details_layout().args_at;
}

const struct user_stack *details_user_stack(const struct event *event)
{
	return (const void *)event + details_layout().user_stack_at;
}
