#!/bin/bash
set -e
$CC $CFLAGS lone.c -o prog -lm
