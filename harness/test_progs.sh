#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run the test_progs of this directory, without its watchdog if it has one.
options=()
! ./test_progs --help | grep -q watchdog-timeout || options=(--watchdog-timeout 0)
exec ./test_progs "${options[@]}" "$@"
