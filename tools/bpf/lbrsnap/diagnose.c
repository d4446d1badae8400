// SPDX-License-Identifier: GPL-2.0
/* Explain in one line why snapshots do not work, as "CAUSE: what is wrong. What to do." */
#include <cpuid.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <bpf/libbpf.h>

#include "capture.h"
#include "options.h"

#define CPUID_HYPERVISOR	0x80000000	/* leaf 1, ECX */
#define CPUID_SERIALIZE		0x4000		/* leaf 7, EDX */
#define CPUID_HYPERVISOR_NAME	0x40000000
#define CPUID_INTEL_PERFMON	0xa		/* the version is in AL */
#define CPUID_AMD_PERFMON	0x80000022
#define CPUID_AMD_LBR_V2	0x2		/* EAX */

#define NOT_ROOT	"privileges: not allowed to trace the kernel. Run as root."
#define OTHER_USER	"another LBR user: "

/*
 * Only KVM can show a guest the LBR, and only Intel's from before Alder Lake and Sapphire
 * Rapids. The guest cannot see the host's LBR, but those two also brought SERIALIZE.
 */
static bool host_can_pass_lbr(unsigned int vendor)
{
	unsigned int eax, ebx, ecx, edx = 0, name[3];

	__cpuid(CPUID_HYPERVISOR_NAME, eax, name[0], name[1], name[2]);
	__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx);
	return !memcmp(name, "KVMKVMKVM\0\0", sizeof(name)) && vendor == signature_INTEL_ebx &&
	       !(edx & CPUID_SERIALIZE);
}

/* Privileges do not explain @symptom, so use CPUID to find what the machine lacks. */
static char *diagnose_hardware(const char *symptom)
{
	unsigned int eax = 0, ebx, ecx = 0, edx, vendor = 0;

	__get_cpuid(0, &eax, &vendor, &ecx, &edx);
	__get_cpuid(1, &eax, &ebx, &ecx, &edx);
	if (ecx & CPUID_HYPERVISOR)
		return format("hypervisor: %s, as this virtual machine does not show one. %s",
			      symptom, host_can_pass_lbr(vendor) ?
			      "If the host is older than Sapphire Rapids, use QEMU's -cpu host." :
			      "This kind of host cannot pass it through, so trace on bare metal.");

	if (vendor == signature_AMD_ebx) {
		if (!__get_cpuid(CPUID_AMD_PERFMON, &eax, &ebx, &ecx, &edx) ||
		    !(eax & CPUID_AMD_LBR_V2))
			return format("CPU: %s, as it lacks LbrExtV2. Use Zen 4 or later.",
				      symptom);
		return format("kernel version: %s. AMD's needs Linux 6.10 with CONFIG_CPU_SUP_AMD.",
			      symptom);
	}

	if (!__get_cpuid(CPUID_INTEL_PERFMON, &eax, &ebx, &ecx, &edx) || (eax & 0xff) < 2)
		return format("CPU: %s, as it has no PMU of version 2 or later. %s", symptom,
			      "Use an Intel CPU from Core 2 on, or AMD's from Zen 4 on.");

	return format("kernel version: %s; %s", symptom,
		      "the kernel may not know this CPU. See dmesg | grep 'Performance Events'.");
}

static bool is_admin(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	syscall(SYS_capget, &header, sets);
	return sets[0].effective & CAP_TO_MASK(CAP_SYS_ADMIN);
}

static char *diagnose_refusal(void)
{
	if (geteuid())
		return format(NOT_ROOT);
	if (is_admin())
		return format("privileges: root is not allowed to trace here. %s",
			      "Leave the user namespace, or look at seccomp and the security module.");

	return format("privileges: root is not allowed to trace here. %s",
		      "Give it CAP_PERFMON, CAP_BPF, CAP_SYSLOG and CAP_SYS_ADMIN.");
}

/* Debian's and Ubuntu's kernels add this level, at which CAP_PERFMON is not enough. */
static char *diagnose_perf_refusal(void)
{
	char *text = read_file(NULL, "/proc/sys/kernel/perf_event_paranoid");
	int level = text ? atoi(text) : 0;

	free(text);
	if (level < 3 || is_admin())
		return diagnose_refusal();

	return format("privileges: at kernel.perf_event_paranoid=%d, perf needs CAP_SYS_ADMIN. %s",
		      level, "Give it that, or set the level to 2.");
}

char *diagnose_arming(int err)
{
	char *names, *text;

	switch (-err) {
	case EACCES:
	case EPERM:
		return diagnose_perf_refusal();
	case ENOSYS:
		return format("config: this kernel has no perf. Build with CONFIG_PERF_EVENTS.");
	case EBUSY:
		return format(OTHER_USER "Intel PT or BTS is in use. Stop that trace first.");
	case EADDRINUSE:
		return format(OTHER_USER "%s %s",
			      "pinned perf events have another branch filter, or every counter.",
			      "Stop them, or give the same --filter.");
	case EMFILE:
		return format("cannot arm the LBR: too many open files. Raise ulimit -Hn.");
	case ENOMEM:
		return format("cannot arm the LBR: %s", strerror(-err));
	}

	if (options->filter == DEFAULT_FILTER || !lbr_has_filter(DEFAULT_FILTER))
		return diagnose_hardware("cannot arm the LBR");

	names = filter_names(options->filter);
	text = format("CPU: its LBR has no filter %s. Try another --filter.", names);
	free(names);
	return text;
}

char *diagnose_loading(int err)
{
	struct utsname kernel;

	if (err == ENOSYS)
		return format("config: this kernel has no bpf(). Build with CONFIG_BPF_SYSCALL.");
	if (err == EPERM || err == EACCES)
		return diagnose_refusal();
	if (libbpf_probe_bpf_prog_type(BPF_PROG_TYPE_KPROBE, NULL) != 1)
		return format("config: BPF cannot trace. Build the kernel with CONFIG_BPF_EVENTS.");
	if (libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, BPF_FUNC_get_branch_snapshot, NULL) == 1)
		return format("cannot load a BPF program: %s. LIBBPF_LOG_LEVEL=debug says more.",
			      strerror(err));

	uname(&kernel);
	return format("kernel version: Linux %s has no bpf_get_branch_snapshot(). %s",
		      kernel.release, "Use 5.16 or later (6.10 on AMD), or the lbrsnap series.");
}

/* The program that reads kernel memory did not load. */
char *diagnose_reading(int err)
{
	/* Lockdown hides the helper, so the verifier takes it for an unknown one. */
	if (err == EINVAL && libbpf_probe_bpf_prog_type(BPF_PROG_TYPE_KPROBE, NULL) == 1)
		return format("privileges: the kernel is locked down, so BPF cannot read it. %s",
			      "Boot without lockdown=confidentiality.");

	return diagnose_loading(err);
}

char *diagnose_empty_snapshot(int reason)
{
	if (reason == LBRSNAP_GUEST || reason == LBRSNAP_UNARMED)
		return format(OTHER_USER "%s. Stop it first.", lbrsnap_reason_text(reason));

	return diagnose_hardware(lbrsnap_reason_text(LBRSNAP_NO_HARDWARE));
}
