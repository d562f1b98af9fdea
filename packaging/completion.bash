# shellcheck shell=bash
# Asks the program for its commands, flags and names, so that this file cannot fall behind.

_graft_subcommands() {
    "$@" --help | sed -nE '/^[A-Z].*ommands:$/,/^$/ s/^  ([a-z]+) .*/\1/p'
}

# _graft_words WORD PROGRAM [COMMAND [MEMBER]]
_graft_words() {
    local word=$1 graft=$2
    shift
    if [[ $word == -* ]]; then
        "$@" --help | grep -oE '^  -[^ ]+' | tr -d ' ' | tr , '\n'
        return
    fi
    case ${*:2} in
        help) _graft_subcommands "$graft" ;;
        publish | build | resolve | matrix | bisect | repro | recipes) "$graft" recipes | cut -d' ' -f1 ;;
        exec | stop | start | rm | logs | commit | kill | wait | port | 'container '*) "$graft" ps --all --format '{{.Names}}' ;;
        rmi | push | tag | save | 'image '*) "$graft" images --format '{{.Repository}}:{{.Tag}}' | grep -v '<none>' ;;
        'volume '*) "$graft" volume ls --quiet ;;
        *) _graft_subcommands "$@" ;;
    esac
}

_graft() {
    local word=${COMP_WORDS[COMP_CWORD]} command='' candidate depth=2
    ((COMP_CWORD == 1)) || command=${COMP_WORDS[1]}
    # A group's commands have two words.
    if ((COMP_CWORD > 2)) && [[ $command != help && -n $(_graft_subcommands "${COMP_WORDS[@]:0:2}" 2>/dev/null) ]]; then
        depth=3
    fi
    COMPREPLY=()
    while read -r candidate; do
        [[ $candidate != "$word"* ]] || COMPREPLY+=("$candidate")
    done < <(_graft_words "$word" "${COMP_WORDS[@]:0:COMP_CWORD < depth ? COMP_CWORD : depth}" 2>/dev/null)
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
