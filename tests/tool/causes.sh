#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# This script runs in the guest. It checks that lbrsnap trace blames the right function and line, and
# names code that is gone. suite.sh has built the modules of module/.
. "$(dirname "$0")/lib.sh"

modules=/build/tool-modules
insmod $modules/lbr_shapes.ko

# shellcheck disable=SC2016 # The traced shell expands this command.
shapes=(sh -c 'for shape; do echo "$shape" >/sys/module/lbr_shapes/parameters/run; done 2>&-; :' -)

# blames OPTION...
# Each shape is called once, and the title of each must name the function that made its error.
blames() {
	symbols_only passes_on gives_own_number 'tolerates*' 'undoes*' goes_through_memory -x --json "$@" \
		--inside 'shape_*' -- "${shapes[@]}" passes_on gives_own_number tolerates_below undoes \
		undoes_own_failure goes_through_memory >out
	sed -E 's/^\{"target":"([^"]*)","function":"([^"]*)".*"rivals":\[(\{"function":"([^"]*)")?.*/\1 \2 \4/' out |
		diff -b - <(cat <<-END
			passes_on shape_parse
			gives_own_number shape_parse
			tolerates tolerates
			tolerates_below tolerates
			undoes shape_parse
			undoes_own_failure undoes_own_failure
			goes_through_memory shape_parse goes_through_memory
		END
		)
}
check "--inside blames only a failure that led to the caller's" blames
check "so it does with kretprobes" blames --kprobe
check "so it does with late kretprobes" blames --kprobe --no-early

check "a failure that may have been tolerated comes with the caller's path" \
	gives 0 'may not be the cause: goes_through_memory may have tolerated' \
	symbols_only goes_through_memory -x --inside shape_parse -- "${shapes[@]}" goes_through_memory

variants() {
	grep -q 'loses_result\.' /proc/kallsyms
	symbols_only '*s_result' -n 1 -- "${shapes[@]}" calls_variants | tee out
	grep -qE '^loses_result\.[a-z.0-9]+ returned -22 or nothing in' out
	grep -qE '^keeps_result\.[a-z.0-9]+ returned -22 \(EINVAL\) in' out
}
check "a variant fails only if it still has a result" variants
check "--errors refuses a variant without one" gives 125 'no type or caller shows that they return a value' \
	symbols_only -x loses_result -- true

folded() {
	lbrsnap trace folds_checks -xs --debug-dir $modules -- "${shapes[@]}" folds_checks | tee out
	grep -qE '^      (from|or) .*the check that fails' out
	grep -qE '^      (from|or) .*its neighbour' out
}
check "a jump that stands for two checks shows both" folded

second_line() {
	usual_path map-size array_map_alloc_check -x
	grep -qE "^      (from|or) +$(line_of kernel/bpf/arraymap.c array_map_alloc_check 'attr->value_size == 0')$" path
}
check "a condition of several lines shows the line that failed" second_line

# sleepers OPTION...
sleepers() {
	symbols_only hrtimer_nanosleep --kprobe -n 1 "$@" -- \
		perl -e 'pipe R, W; for (1..40) { fork or close W, <R>, sleep 2, exit } close W; 1 while wait > 0' >out
	[ "$(grep -c '^hrtimer_nanosleep returned' out)" = 40 ]
	lacks . /sys/kernel/tracing/kprobe_events
}
check "a kretprobe keeps 40 calls that sleep" sleepers
check "so does a late one" sleepers --no-early

no_definitions() { lacks -q . /sys/kernel/tracing/kprobe_events; }
killed() {
	echo 'r9:lbrsnap_1_1/return0 do_prlimit' >>/sys/kernel/tracing/kprobe_events
	trace_in_background --no-lines hrtimer_nanosleep --kprobe --no-early
	grep lbrsnap /sys/kernel/tracing/kprobe_events
	kill -KILL "$tracer"
	until_true no_definitions
}
check "SIGKILL leaves no kretprobe defined, and one of an earlier run goes too" killed

# The tool is stopped, so it reads the calls only when both modules have come and gone.
unloaded() {
	trace_in_background --no-lines param_attr_store -x
	kill -STOP "$tracer"
	for module in first second; do
		insmod $modules/lbr_$module.ko
		echo 1 >/sys/module/lbr_$module/parameters/value || :
		rmmod lbr_$module
	done
	kill -CONT "$tracer"
	kill -INT "$tracer"
	wait "$tracer"
	cat out
	[ "$(grep -oE '[a-z]+_refuses' out | uniq | xargs)" = 'first_refuses second_refuses' ]
}
check "a module that is gone has its own names" unloaded

# The second tracer takes the CPUs' LBRs with another filter, which stops the first one's events.
comes_back() {
	symbols_only do_prlimit -e EPERM -n 1 --json -- sh -c 'touch waiting
		until [ -e gone ]; do sleep 0.1; done; lbr-calls limit-files 5' >out &
	until_true test -e waiting
	until_true lbrsnap hold --filter any_ret -- sleep 1
	touch gone
	wait $!
	[ "$(grep -c '"filter":"any,k".*"why_empty":null' out)" = 5 ]
}
check "a tracer gets its branches back after another one has gone" comes_back

set_user_id() {
	install -m 4755 "$(command -v lbr-calls)" setuid-calls
	symbols_only do_prlimit -e EINVAL -n 1 -- setpriv --reuid 1000 ./setuid-calls limit-order 3 >out
	[ "$(sources out | wc -l)" = 3 ]
}
check "a set-user-ID program keeps its branches" set_user_id

without_admin() {
	setpriv --bounding-set -sys_admin lbrsnap trace passes_on -x --no-lines -n 1 -- \
		"${shapes[@]}" passes_on >out 2>said
	grep 'fexit in a module needs CAP_SYS_ADMIN' said
	grep -q '^passes_on returned -22 (EINVAL) in' out
}
check "without CAP_SYS_ADMIN a module keeps its types, and the tool says what it lacks" without_admin

check "no kernel warning" quiet_kernel
