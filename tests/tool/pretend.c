// SPDX-License-Identifier: GPL-2.0
/*
 * With this library in LD_PRELOAD, the kernel seems to be of the kind that PRETEND names:
 *   no-bpf     It lacks CONFIG_BPF_SYSCALL.
 *   lockdown   It has no helper that reads kernel memory, as with lockdown=confidentiality.
 *   paranoid   It refuses perf events, as Debian's does at perf_event_paranoid=3.
 *   6.8        Only a sampling event arms the LBR, as from Linux 6.8 to 6.11.1.
 *   unarmed    No event arms the LBR, although each is accepted.
 *   mediated   It refuses an event that would count in guests, as with KVM's mediated PMU.
 */
#include <dlfcn.h>
#include <errno.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

static bool pretends(const char *kind)
{
	return !strcmp(getenv("PRETEND"), kind);
}

static int refuse_bpf(long command, const union bpf_attr *attr)
{
	const struct bpf_insn *insns = (void *)attr->insns;

	if (pretends("no-bpf"))
		return -ENOSYS;

	if (!pretends("lockdown") || command != BPF_PROG_LOAD)
		return 0;

	for (const struct bpf_insn *insn = insns; insn < insns + attr->insn_cnt; insn++)
		if (insn->code == (BPF_JMP | BPF_CALL) &&
		    (insn->imm == BPF_FUNC_probe_read_kernel || insn->imm == BPF_FUNC_probe_read))
			return -EINVAL;

	return 0;
}

static int refuse_event(struct perf_event_attr *attr)
{
	if (pretends("paranoid"))
		return -EACCES;
	if (pretends("mediated") && attr->branch_sample_type && !attr->exclude_guest)
		return -EOPNOTSUPP;

	if (pretends("unarmed") || (pretends("6.8") && !attr->sample_period))
		attr->sample_type &= ~PERF_SAMPLE_BRANCH_STACK;
	return 0;
}

long syscall(long number, long a, long b, long c, long d, long e)
{
	typeof(syscall) *real = dlsym(RTLD_NEXT, "syscall");
	int error = number == SYS_bpf ? refuse_bpf(a, (void *)b) :
		    number == SYS_perf_event_open ? refuse_event((void *)a) : 0;

	if (!error)
		return real(number, a, b, c, d, e);

	errno = -error;
	return -1;
}
