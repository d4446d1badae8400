// SPDX-License-Identifier: GPL-2.0
/* Fail in a second thread, with a hostile string, and in a seccomp filter as in a container. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static void *in_thread(void *unused)
{
	prctl(PR_SET_NAME, "thread\033[2J");
	syscall(SYS_chdir, "/no\"where\033[2J\n");
	return unused;
}

int main(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_chroot, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = { sizeof(code) / sizeof(*code), code };
	pthread_t thread;

	return pthread_create(&thread, NULL, in_thread, NULL) || pthread_join(thread, NULL) ||
	       prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) || !chroot("/");
}
