# shellcheck shell=bash
# Asks the program for its commands, flags and names, so that this file cannot fall behind.

_graft_words() {
    local graft=$1 command=$2 word=$3
    if [[ $word == -* ]]; then
        "$graft" ${command:+"$command"} --help | grep -oE '^  -[^ ]+' | tr -d ' ' | tr , '\n'
        return
    fi
    case $command in
        '') "$graft" --help | sed -nE 's/^  ([a-z]+) .*/\1/p' ;;
        publish | build | resolve | matrix | bisect | repro | recipes) "$graft" recipes | cut -d' ' -f1 ;;
        exec | stop | start | rm | logs | commit) "$graft" ps --all --json | sed -nE 's/^ *"name": "(.+)",?$/\1/p' ;;
    esac
}

_graft() {
    local word=${COMP_WORDS[COMP_CWORD]} command='' candidate
    ((COMP_CWORD == 1)) || command=${COMP_WORDS[1]}
    COMPREPLY=()
    while read -r candidate; do
        [[ $candidate != "$word"* ]] || COMPREPLY+=("$candidate")
    done < <(_graft_words "${COMP_WORDS[0]}" "$command" "$word" 2>/dev/null)
    # Where a shipped recipe may stand, so may a file.
    case $word:$command in
        -*) ;;
        *:publish | *:build | *:resolve | *:matrix | *:bisect | *:repro)
            compopt -o filenames 2>/dev/null
            mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$word")
            ;;
    esac
}

complete -o default -F _graft graft
