// SPDX-License-Identifier: GPL-2.0
/*
 * Run the user's command. Its process is forked first, so that the LBR can be armed for
 * its PID, and then waits until the tool is ready before it calls exec().
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "capture.h"
#include "options.h"

static pid_t signal_target;

static bool command_has_ended(void)
{
	siginfo_t info = {};

	return waitid(P_PID, signal_target, &info, WEXITED | WNOHANG | WNOWAIT) || info.si_pid;
}

static void pass_on(int sig, siginfo_t *info, void *context __unused)
{
	static volatile sig_atomic_t is_repeated;
	int saved_errno = errno;

	/*
	 * The tool may be waiting for a reader of its output, so a repeated signal ends it.
	 * The first does not, because the same Ctrl-C may just have ended the command.
	 */
	if (is_repeated && command_has_ended()) {
		signal(sig, SIG_DFL);
		raise(sig);
	}

	/* The terminal sends Ctrl-C to the whole process group, so the command already has it. */
	if (info->si_code != SI_KERNEL)
		kill(signal_target, sig);
	is_repeated = true;
	errno = saved_errno;
}

static void __attribute__((noreturn)) run_child(int gate, char **argv)
{
	char go;
	int err;

	if (read(gate, &go, 1) != 1)
		_exit(EXIT_TOOL_FAILED);

	execvp(argv[0], argv);
	err = errno;
	complain("cannot run '%s': %s", argv[0], strerror(err));
	_exit(err == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/*
 * The tool needs file descriptors for each CPU and each hook, so raise its limit. This
 * runs after the fork, so that the command keeps the user's limit.
 */
static void allow_many_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return;

	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static int fork_child(struct command *command, char **argv)
{
	int gate[2], output[2] = { -1, -1 };

	if (pipe2(gate, O_CLOEXEC) || (options->marked && pipe2(output, O_CLOEXEC)))
		return -1;

	command->pid = fork();
	if (!command->pid) {
		close(gate[1]);
		dup2(output[1], STDOUT_FILENO);
		run_child(gate[0], argv);
	}
	close(gate[0]);
	close(output[1]);
	command->output = output[0];
	command->gate = gate[1];
	if (command->pid < 0)
		return -1;

	command->pidfd = syscall(SYS_pidfd_open, command->pid, 0);
	return command->pidfd < 0 ? -1 : 0;
}

/*
 * Fork a child that waits for command_start(), unless @argv is NULL. The caller must
 * call command_finish() afterwards, even if this function fails.
 */
int command_prepare(struct command *command, char **argv)
{
	*command = (struct command){ .pid = -1, .pidfd = -1, .gate = -1, .output = -1 };

	if (argv && fork_child(command, argv)) {
		complain("cannot start a process: %s", strerror(errno));
		return -1;
	}

	allow_many_files();
	return 0;
}

int command_start(struct command *command)
{
	struct sigaction action = { .sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART };

	/* Pass these signals on instead of dying, so that the command's last calls are printed. */
	signal_target = command->pid;
	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);

	return write(command->gate, "", 1) == 1 ? 0 : -1;
}

/* Wait for the command and return its status as a shell would. */
int command_finish(struct command *command)
{
	int status;
	bool reaped;

	if (command->pid < 0)
		return 0;

	close(command->gate);
	close(command->output);
	reaped = waitpid(command->pid, &status, 0) > 0;
	signal(SIGINT, SIG_DFL);
	signal(SIGTERM, SIG_DFL);
	close(command->pidfd);

	if (!reaped)
		return EXIT_TOOL_FAILED;

	return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}
