# Completion of wheelyard for bash.
# shellcheck shell=bash

_wheelyard() {
    local -a words=() table=(
        @GENERATED@
    )
    local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
    local typed=${COMP_WORDS[*]:1:COMP_CWORD-1} row name flag kind rest wanted=''

    # Bash splits --flag=value into three words.
    [[ $current != = ]] || current=
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    for row in "${table[@]}"; do
        name=${row%%|*} rest=${row#*|}
        flag=${rest%%|*} rest=${rest#*|}
        kind=${rest%%|*}
        if [[ "$typed " != "$name "* ]]; then
            rest=${name#"${typed:+$typed }"}
            [[ $flag || ($typed && $rest == "$name") ]] || words+=("${rest%% *}")
        elif [[ ! $flag ]]; then
            [[ $current == -* ]] || wanted=$kind
        elif [[ $flag == "$previous" && $kind ]]; then
            wanted=$kind
        else
            words+=("$flag")
        fi
    done

    COMPREPLY=()
    if [[ $wanted == path ]]; then
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -f -- "$current")
    elif [[ ! $wanted ]]; then
        [[ $typed ]] || words+=(--help --version)
        mapfile -t COMPREPLY < <(compgen -W "${words[*]}" -- "$current" | sort -u)
    fi
}

complete -F _wheelyard wheelyard wheelyard-admin
