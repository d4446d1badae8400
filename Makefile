# SPDX-License-Identifier: GPL-2.0

define HELP
Try it
  make demo                 boot the patched kernel, show how a system call failed
  make run [CMD='...']      run CMD in the guest and return its status, or open a shell

Use the tool
  make install              the tool, its manual and the bpftrace library; builds no kernel
  make deb [O=DIR]          the same as a Debian package

Use the series
  make kernel-deb [O=DIR]   build the patched kernel as Debian packages, for this machine
  make mbox O=DIR           write the numbered patches for git am, and a cover letter;
                            for the newest base, also in parts that can be posted
  make apply LINUX=DIR      apply them to your tree, or change nothing and say why

Change the series
  make tree [TREE=DIR]      make a kernel git tree with one commit a patch
  make export [TREE=DIR]    bring that tree's commits back into this checkout
  make ports [ONLY=REGEX]   record that the older bases' patches have caught up

Check it
  make test                 linters, unit tests, and the selftests on modelled CPUs
  make test-full            also other kernels, the whole sweep and soak, and mutants;
                            it resumes where an earlier run stopped
  make bench                count MSR accesses, instructions and wasted records
  make hwtest [O=DIR]       test this machine's own kernel and CPU, and write a report
  make hwtest-image [O=DIR] a bootable USB image that does so on any machine, stock and patched

Settings
  BASE=NAME                 kernel series, one of: $(notdir $(wildcard bases/*))
                            the default is the newest; make test runs a part on each
  CPU=skl                   for demo and run: snb, hsw, skl, spr, spr-msr, adl, zen4, kvm,
                            v1 or none
  KERNEL=patched            kernel for demo and run: patched, stock, debug, distro or rt
  SHARE=DIR                 show DIR in the guest as /share, writable
  LINUX=DIR                 build on this git tree's HEAD, not on Debian's source
  ONLY=REGEX                run only the test suites whose name matches
  BPFTRACE=PATH             for test: bpftrace 0.26 or later, to run our scripts with
  PREFIX=DIR DESTDIR=DIR    for install (/usr/local); also from the environment
  SELFTESTS=DIR             for hwtest: a test_progs that is built already
  CONFIG=FILE               for kernel-deb: start from this config, not the running kernel's
  TRIM=yes|FILE             for kernel-deb: only the modules in use, or those in lsmod's output
  DEBIAN=12|13              for kernel-deb: the release that will run it (this machine's)
  CACHE=DIR                 toolchain, sources and builds (~/.cache/lbrsnap)
  MIRROR=URL                Debian mirror (the one in apt's settings)
endef

# These settings are taken only from the command line, so that an unrelated variable in the
# environment cannot change them. Their values reach the scripts as typed: make must not expand a $
# in a path or in CMD.
SETTINGS := BASE BPFTRACE CACHE CMD CONFIG CPU DEBIAN KERNEL LINUX MIRROR O ONLY SELFTESTS \
	SHARE TREE TRIM
typed = $(if $(filter command,$(origin $1)),$(value $1))
$(foreach s,$(SETTINGS),$(eval override $s := $$(call typed,$s)))
override PREFIX := $(value PREFIX)
override DESTDIR := $(value DESTDIR)
export $(SETTINGS) PREFIX DESTDIR HELP

.PHONY: help demo run install deb mbox apply tree export ports test test-full bench hwtest
.PHONY: kernel-deb hwtest-image
.NOTPARALLEL:

help:
	@printf '%s\n' "$$HELP"

demo:
	@harness/vm/$@.sh

run:
	@harness/$@.sh

install deb hwtest:
	@harness/package/$@.sh

kernel-deb:
	@harness/kernel-deb/make.sh

hwtest-image:
	@harness/image/make.sh

mbox apply tree export ports:
	@harness/series/$@.sh

test test-full:
	@tests/runner/all.sh $@

bench:
	@bench/run.sh
