#compdef graft
# Asks the program for its commands, flags and names, so that this file cannot fall behind.

local graft=$words[1]
local -a choices subcommand members
((CURRENT == 2)) || subcommand=($words[2])
members=(${(f)"$($graft $subcommand --help 2>/dev/null | sed -nE '/^[A-Z].*ommands:$/,/^$/ s/^  ([a-z]+) +/\1:/p')"})
# A group's commands have two words.
if ((CURRENT > 3 && $#members)); then
    subcommand+=($words[3])
    members=()
fi

if [[ $PREFIX == -* ]]; then
    choices=(${(f)"$($graft $subcommand --help 2>/dev/null | grep -oE '^  -[^ ]+' | tr -d ' ' | tr , '\n')"})
    _describe flag choices
    return
fi
if (($#members)); then
    _describe command members
    return
fi
case "$subcommand" in
    publish | build | resolve | matrix | bisect | repro | recipes)
        choices=(${(f)"$($graft recipes | sed -E 's/ +/:/')"})
        _alternative 'recipes:shipped recipe:{_describe recipe choices}' 'files:file:_files'
        ;;
    exec | stop | start | rm | logs | commit | kill | wait | port | 'container '*)
        compadd -- ${(f)"$($graft ps --all --format '{{.Names}}' 2>/dev/null)"} || _files
        ;;
    rmi | push | tag | save | 'image '*)
        compadd -- ${(f)"$($graft images --format '{{.Repository}}:{{.Tag}}' 2>/dev/null | grep -v '<none>')"} || _files
        ;;
    'volume '*) compadd -- ${(f)"$($graft volume ls --quiet 2>/dev/null)"} ;;
    *) _files ;;
esac
