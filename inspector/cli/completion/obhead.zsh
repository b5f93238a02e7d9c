#compdef obhead
# Zsh completion for obhead. The program knows its commands and options, so this asks it.

local -a before offers processes
before=("${(@Q)words[2,CURRENT-1]}")
compset -P 1 '--*=' && before+=("${IPREFIX%=}")
offers=(${(f)"$(${(Q)~words[1]} --complete "${before[@]}" "$PREFIX" 2>/dev/null)"})

case $offers[1] in
:folder) _files -/ ;;
:file) _files ;;
:target)
    processes=(${${(f)"$(pgrep -a python 2>/dev/null)"}/ /:})
    _alternative 'processes: :{_describe "Python process" processes}' 'files:core file:_files'
    ;;
*)
    offers=(${offers/$'\t'/:})
    _describe obhead offers
    ;;
esac
