#!/bin/sh
# Prints the commands and flags of the given program, from its help, as tab-separated rows:
#   command NAME OPERANDS SUMMARY
#   flag    NAME VALUE    HELP    VARIABLE
# The manual page and the settings file are made from these.
set -eu

overview=$("$1" --help)
printf '%s\n' "$overview" | sed -n 's/^  \([a-z][a-z0-9-]*\( [a-z][a-z0-9-]*\)\{0,1\}\)  *[A-Z].*/\1/p' |
    while read -r name; do
        # shellcheck disable=SC2086 # a name may be two words
        help=$("$1" $name --help)
        printf '%s\n' "$help" | awk -v name="$name" -v OFS='\t' '
            NR == 1 { operands = $0; sub(/.*\[FLAGS\] */, "", operands) }
            NR == 3 { sub(/\.$/, ""); print "command", name, operands, $0 }
            /^  --/ {
                flag = substr($1, 3)
                value = substr($0, length($1) + 4, 1) == " " ? "" : $2
                help = substr($0, length($1) + length(value) + 4)
                sub(/^ +/, "", help)
                variable = ""
                if (match(help, / \[WHEELYARD_[A-Z0-9_]+\]$/)) {
                    variable = substr(help, RSTART + 2, RLENGTH - 3)
                    help = substr(help, 1, RSTART - 1)
                }
                print "flag", flag, value, help, variable
            }'
    done
