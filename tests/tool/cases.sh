#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# This script runs in the guest. It runs each script in cases/, which puts the tool under one kind
# of stress, states the right behaviour at its top, and ends by printing "NAME pass" or "NAME fail".
. "$(dirname "$0")/lib.sh"

for script in /repo/tests/tool/cases/*.sh; do
	name=$(basename "$script" .sh)
	check "the case $name passes" gives 0 "^$name pass$" bash "$script"
done
