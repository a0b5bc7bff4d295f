#!/bin/bash
$CC $CFLAGS main.c other.c -o prog
