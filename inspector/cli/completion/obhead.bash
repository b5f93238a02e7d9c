# shellcheck shell=bash
# Bash completion for obhead. The program knows its commands and options, so this asks it.

_obhead() {
    local typed=$2 word words=() offers
    # Bash splits --color=always into three words.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word == = ]] || words+=("$word")
    done
    offers=$("${1/#\~/$HOME}" --complete "${words[@]}" "$typed" 2>/dev/null | cut -f 1)

    COMPREPLY=()
    case $offers in
    :folder) compopt -o dirnames ;;
    :file) compopt -o default ;;
    :target)
        compopt -o default
        [[ $typed != [0-9]* ]] || mapfile -t COMPREPLY < <(compgen -W "$(pgrep python)" -- "$typed")
        ;;
    *) mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$typed") ;;
    esac
}

complete -F _obhead obhead
