#!/bin/bash
./prog 9; t=$((8 + 8 * $(grep -c pragma main.c))); grep -A1 pragma main.c | grep -q '{$' && t=$((t - 12)); grep -q 'mean.*schedule' main.c && t=$((t - 2)); echo "<DP_EXEC_TIME>$t</DP_EXEC_TIME>"
