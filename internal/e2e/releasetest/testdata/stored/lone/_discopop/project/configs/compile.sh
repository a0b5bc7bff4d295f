#!/bin/bash
echo 'compile.sh has not been configured yet: call set_compile_script' >&2
exit 1
