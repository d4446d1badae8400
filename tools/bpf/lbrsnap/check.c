// SPDX-License-Identifier: GPL-2.0
/* Find out by trial whether snapshots work, and what else this kernel can do. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include "capture.h"
#include "options.h"
#include "check.skel.h"

/* A context switch wipes the ring, so one empty snapshot does not prove that none works. */
#define TRIES	5

static bool has_series, stops_early, names_code;

bool kernel_has_series(void)
{
	return has_series;
}

bool kernel_stops_early(void)
{
	return stops_early;
}

bool kernel_names_code(void)
{
	return names_code;
}

/* Only a kernel with such links gets as far as the bad address of the list of functions. */
bool kernel_has_kprobe_multi(void)
{
	static const struct bpf_insn insns[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K }, { .code = BPF_JMP | BPF_EXIT },
	};
	LIBBPF_OPTS(bpf_prog_load_opts, load, .expected_attach_type = BPF_TRACE_KPROBE_MULTI);
	LIBBPF_OPTS(bpf_link_create_opts, opts, .kprobe_multi = { .cnt = 1, .addrs = (void *)1 });
	int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", insns, 2, &load);
	int err = bpf_link_create(program, 0, BPF_TRACE_KPROBE_MULTI, &opts);

	close(program);
	return err == -EFAULT;
}

/* Without the series, the helper returns old records or zeros if the LBR is not recording. */
static bool records_move(const struct check_bpf *bpf)
{
	for (int i = 0; i < MAX_RECORDS; i++)
		if (bpf->bss->records[i].from != bpf->bss->later_records[i].from)
			return true;

	return false;
}

static char *try_reading(struct check_bpf *bpf)
{
	LIBBPF_OPTS(bpf_test_run_opts, run);
	const struct lbrsnap_status *status = &bpf->data->status;

	for (int i = 0; i < TRIES; i++) {
		if (bpf_prog_test_run_opts(bpf_program__fd(bpf->progs.take_two), &run))
			return format("cannot run a BPF program: %s", strerror(errno));
		if (status->reason == LBRSNAP_OK || records_move(bpf))
			return NULL;
	}

	/* With a filter of the user's choice, no branch of that kind may have been taken. */
	if (status->reason == LBRSNAP_UNKNOWN && options->filter != DEFAULT_FILTER)
		return NULL;

	return diagnose_empty_snapshot(status->reason);
}

/*
 * A kernel without CONFIG_PERF_BRANCH_HOLD has the flag in its BTF and accepts it, but does
 * not stop. Only the status of a real hit tells.
 */
static bool try_early_stop(struct check_bpf *bpf)
{
	char comm[COMM_SIZE];

	if (bpf->data->status.reason == LBRSNAP_UNKNOWN || check_bpf__attach(bpf))
		return false;

	prctl(PR_GET_NAME, comm);
	for (int i = 0; i < TRIES && !bpf->bss->early_status.flags; i++)
		prctl(PR_SET_NAME, comm);

	return bpf->bss->early_status.flags & LBRSNAP_F_EARLY;
}

/*
 * Return NULL if a snapshot with the user's filter works, or else an explanation that
 * the caller must free. Call this before arming the LBR, because it ends by disarming
 * it.
 */
char *try_snapshot(struct lbrsnap_status *status)
{
	struct check_bpf *bpf = check_bpf__open_and_load();
	char *cause;
	int err;

	if (!bpf)
		return diagnose_loading(errno);

	err = lbr_arm_task(0);
	cause = err ? diagnose_arming(err) : try_reading(bpf);
	if (!cause && options->verb != HOLD) {
		err = text_open();
		cause = err ? diagnose_reading(-err) : NULL;
		has_series = bpf->data->status.reason != LBRSNAP_UNKNOWN;
		stops_early = !options->no_early && try_early_stop(bpf);
		names_code = libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, BPF_FUNC_snprintf,
						     NULL) == 1;
	}

	*status = bpf->data->status;
	lbr_disarm();
	check_bpf__destroy(bpf);
	return cause;
}

static int complain_of(char *cause)
{
	if (!cause)
		return 0;

	complain("%s", cause);
	free(cause);
	return -1;
}

int check_arming(int err)
{
	return complain_of(err ? diagnose_arming(err) : NULL);
}

/* Call this whenever lbr_keep_armed() is due. It complains once if a CPU cannot be armed. */
void check_still_armed(void)
{
	static bool warned;
	size_t cpu;
	int err = lbr_keep_armed(&cpu);
	char *cause;

	if (!err || warned)
		return;

	cause = diagnose_arming(err);
	complain("on CPU %zu, %s", cpu, cause);
	free(cause);
	warned = true;
}

int check_snapshots(void)
{
	struct lbrsnap_status status;

	return complain_of(try_snapshot(&status));
}

/* Check only that BPF can trace and read the kernel, which takes no LBR. */
int check_reading(void)
{
	int err = text_open();

	return complain_of(err ? diagnose_reading(-err) : NULL);
}
