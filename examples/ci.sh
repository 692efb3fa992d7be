#!/bin/sh
# A CI step for a project that ships kernels: examples/ci.sh OUTPUT_FOLDER KERNEL.ll...
#
# It needs no GPU and no driver, only spirvgen and spirv-val (conda-forge's spirv-tools) on PATH. It reports every
# kernel that fails, and then fails itself. For each of the others it leaves NAME.spv, and NAME.json to launch it by.
# Add --diagnostics=json for a tool to read the errors.
set -eu

output=$1
shift
mkdir -p "$output"

# Name the oldest version that your users' drivers take. With --no-imports, a misspelt builtin is an error here and
# not on their machines.
exec spirvgen --spirv-max-version=1.2 --no-imports --validate -o "$output" --reflect "$output" "$@"
