#compdef graft
# Asks the program for its commands, flags and names, so that this file cannot fall behind.

local graft=$words[1] subcommand
local -a choices
((CURRENT == 2)) || subcommand=$words[2]

if [[ $PREFIX == -* ]]; then
    choices=(${(f)"$($graft $subcommand --help 2>/dev/null | grep -oE '^  -[^ ]+' | tr -d ' ' | tr , '\n')"})
    _describe flag choices
    return
fi
case $subcommand in
    '')
        choices=(${(f)"$($graft --help | sed -nE 's/^  ([a-z]+) +/\1:/p')"})
        _describe command choices
        ;;
    publish | build | resolve | matrix | bisect | repro | recipes)
        choices=(${(f)"$($graft recipes | sed -E 's/ +/:/')"})
        _alternative 'recipes:shipped recipe:{_describe recipe choices}' 'files:file:_files'
        ;;
    exec | stop | start | rm | logs | commit)
        choices=(${(f)"$($graft ps --all --json 2>/dev/null | sed -nE 's/^ *"name": "(.+)",?$/\1/p')"})
        _describe container choices
        ;;
    *) _files ;;
esac
