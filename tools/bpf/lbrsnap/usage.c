// SPDX-License-Identifier: GPL-2.0
/* The text of --help. */
#include "options.h"

#define SYNOPSIS							\
	"Usage: lbrsnap why [OPTION...] [SYSCALL...] [-- COMMAND [ARG...]]\n" \
	"       lbrsnap trace [OPTION...] FUNCTION... [-- COMMAND [ARG...]]\n" \
	"       lbrsnap trace [OPTION...] --file|--module GLOB [-- COMMAND [ARG...]]\n" \
	"       lbrsnap report [OPTION...] FILE\n"			\
	"       lbrsnap doctor\n"					\
	"       lbrsnap hold [--filter TYPES] -- COMMAND [ARG...]\n"

static const char help[] = SYNOPSIS
	"\n"
	"why     names the kernel's check behind each system call that fails in COMMAND\n"
	"        and its descendants, or in the tasks that --pid or --comm select.\n"
	"        It also shows the last branches of a process that crashes.\n"
	"trace   prints the last branches before each return of a kernel FUNCTION, oldest\n"
	"        first. With COMMAND, only for it and its descendants. FUNCTION can be\n"
	"        a glob, a system call, a tracepoint as CATEGORY:NAME, or a function of\n"
	"        a program or library as ./PATH:NAME.\n"
	"report  prints a capture that --output has saved, on any machine.\n"
	"doctor  says whether this machine can take branch snapshots, and if not, why.\n"
	"hold    keeps the LBR armed on every CPU while COMMAND, such as bpftrace, runs.\n"
	"\n"
	"Which functions:\n"
	"      --file GLOB,...    those from these source files, such as fs/namespace.c\n"
	"      --module GLOB,...  those in these modules\n"
	"      --exclude GLOB,... not these functions or tracepoints\n"
	"      --list             print the chosen ones, and trace nothing\n"
	"Which calls:\n"
	"  -x, --errors           only those that fail\n"
	"  -e, --error ERRNO,...  only those that fail with one of these, such as EINVAL\n"
	"      --null             only those that return NULL; adds to -x and -e\n"
	"      --false            only those that return false; adds to -x and -e\n"
	"  -p, --pid PID,...      only in these processes\n"
	"      --comm NAME        only in threads of this name\n"
	"  -c, --count N          stop after N\n"
	"      --marked           only those that the bpftrace script in COMMAND marks\n"
	"Which branches:\n"
	"  -i, --inside GLOB...   those of the innermost such callee that gave the error\n"
	"      --entry            those that led to the call, not to its return\n"
	"  -j, --filter TYPES     as perf record -j: any, any_call, any_ret, cond, ...\n"
	"Output:\n"
	"  -o, --output FILE      also save a capture, for report\n"
	"      --path             why: show every branch of each failing call\n"
	"  -s, --source           show each branch's line of source\n"
	"  -n, --last N           show only the newest N branches\n"
	"      --cause            name the check that made the call fail\n"
	"      --args             show each call's arguments\n"
	"      --time             show the time of each call\n"
	"      --stack            show the kernel's stack\n"
	"      --user-stack       show the process's stack\n"
	"      --summary          group equal paths, and count them\n"
	"      --json             print one object a line\n"
	"      --all              show the tracer's own records too; why: every candidate\n"
	"      --no-lines         show symbols only\n"
	"      --vmlinux FILE     take the kernel's debug info from here\n"
	"      --debug-dir DIR    look here too for debug info\n"
	"      --source-dir DIR   the top of the kernel's source\n"
	"Seldom needed:\n"
	"      --kprobe           use kprobes, even where fexit would waste less\n"
	"      --uretprobe        see a program's tail calls too; can kill Go and C++\n"
	"      --no-early         do not have the hook stop the LBR\n"
	"\n"
	"why takes -x, -e, -p, -c, -s, -o, --comm, --path, --json, --no-lines, --vmlinux,\n"
	"--debug-dir, --source-dir, --no-early, and --filter u for more of a crash.\n"
	"report takes -x, -e, -p, -c, --comm and the options for output.\n"
	"\n"
	"Tracing needs root, and except for why and --list a CPU with a Last Branch\n"
	"Record. The exit status is COMMAND's, or 125 if lbrsnap failed, 126 if COMMAND\n"
	"cannot be run, 127 if it is not found.\n"
	"\n"
	"Examples:\n"
	"  lbrsnap why -- mount -t tmpfs -o size=12q none /mnt\n"
	"  lbrsnap trace -xs do_prlimit -- prlimit --nofile=2000000000 true\n"
	"  lbrsnap trace bpf --error EINVAL --inside '*map_alloc*' -- ./loader\n"
	"  lbrsnap trace mmap --errors --summary\n"
	"  lbrsnap trace mount -x --inside '*' --file fs/namespace.c -- mount /mnt\n"
	"  lbrsnap trace ./server:parse_request --errors -o server.lbr -- ./server\n"
	"  lbrsnap report --source server.lbr\n"
	"  lbrsnap hold -- bpftrace paths.bt\n";

void usage_print_help(void)
{
	fputs(help, stdout);
}

void usage_print_synopsis(void)
{
	fputs(SYNOPSIS, stderr);
}
