# shellcheck shell=bash
# Bash completion for all four commands. Their options and the plugins are taken from --help.

# _mpi_wattmeter_offer WORD COMPGEN_ARGUMENT...: completes the last item of a list.
_mpi_wattmeter_offer() {
    mapfile -t COMPREPLY < <(compgen -P "${1%"${1##*,}"}" "${@:2}" -- "${1##*,}" | sort -u)
}

# _mpi_wattmeter_value OPTION WORD HELP
_mpi_wattmeter_value() {
    case $1 in
    -p | --plugins)
        [[ $3 =~ only\ these\ of([a-z0-9_,[:space:]]+) ]] &&
            _mpi_wattmeter_offer "$2" -W "${BASH_REMATCH[1]//,/}"
        ;;
    --details) _mpi_wattmeter_offer "$2" -W 'nodes ranks pairs calls code affinity all' ;;
    --by) _mpi_wattmeter_offer "$2" -W 'job step user account name program month tag:' ;;
    --watch) _mpi_wattmeter_offer "$2" -W '2s 5s 30s 1min' ;;
    --since | --until) _mpi_wattmeter_offer "$2" -W "today yesterday $(date '+%Y %Y-%m')" ;;
    --joule | --watthour | --watt | --quiet | --best-effort | --per-node | --no-profile)
        _mpi_wattmeter_offer "$2" -W 'yes no'
        ;;
    --vary)
        mapfile -t COMPREPLY < <(compgen -S = -e -W OMP_NUM_THREADS -- "$2" | sort -u)
        compopt -o nospace
        ;;
    *) mapfile -t COMPREPLY < <(compgen -f -- "$2") ;;
    esac
}

_mpi_wattmeter() {
    local word=$2 help option='' i runs_program=
    help=$("$1" --help 2>/dev/null)
    [[ ${help%%$'\n'*} == *PROGRAM* ]] && runs_program=yes
    # Bash splits --name=value into three words.
    for ((i = 1; i < COMP_CWORD; i++)); do
        local earlier=${COMP_WORDS[i]}
        if [[ $earlier == = ]]; then
            option=${COMP_WORDS[i - 1]}
        elif [[ $option ]]; then
            option=
        elif [[ $earlier == -* ]]; then
            grep -qE -- "^ +($earlier, --[a-z0-9-]+|(-., )?$earlier)=" <<<"$help" && option=$earlier
        elif [[ $runs_program ]]; then
            return # the rest is the program's
        fi
    done
    if [[ $option || ${COMP_WORDS[COMP_CWORD]} == = ]]; then
        _mpi_wattmeter_value "${option:-$3}" "${word#=}" "$help"
    elif [[ $word == -* ]]; then
        _mpi_wattmeter_offer "$word" -W "$(grep -oE -- '--[a-z][a-z0-9-]*=?' <<<"$help")"
        [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace
    elif [[ $runs_program ]]; then
        _mpi_wattmeter_offer "$word" -c
    fi
}

complete -o default -o filenames -F _mpi_wattmeter \
    mpi_wattmeter mpi_wattmeter_report mpi_wattmeter_links mpi_wattmeter_scale
