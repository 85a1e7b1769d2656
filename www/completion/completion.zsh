#compdef wheelyard wheelyard-admin

local -a fields names flags table=(
    @GENERATED@
)
local -A actions=(path ':path:_files' text ':value: ')
local typed=${words[2,CURRENT-1]} row command rest

for row in $table; do
    fields=("${(@s:|:)row}")
    if [[ "$typed " != "$fields[1] "* ]]; then
        rest=${fields[1]#${typed:+$typed }}
        [[ -n $fields[2] || ( -n $typed && $rest == $fields[1] ) ]] && continue
        [[ $rest == *' '* ]] && names+=${rest%% *} || names+="$rest:$fields[4]"
    elif [[ -z $fields[2] ]]; then
        command=$fields[1]
        [[ -z $fields[3] ]] || flags+="*$actions[$fields[3]]"
    else
        flags+="*${fields[2]}${fields[3]:+=}[${fields[4]//\]/\\]}]${fields[3]:+$actions[$fields[3]]}"
    fi
done

if [[ -z $command ]]; then
    _describe command names
else
    shift ${(w)#command} words
    (( CURRENT -= ${(w)#command} ))
    _arguments $flags
fi
