# shellcheck shell=bash
# Completion for ptxrt. Commands and options come from its --help, and kernels from `ptxrt list`.

# Sets `words` to those up to the cursor, without quotes. Bash also splits at ':' and '='; this
# joins such pieces again. Nothing is evaluated.
_ptxrt_split() {
    local line=${COMP_LINE:0:COMP_POINT} piece i
    words=()
    for ((i = 0; i <= COMP_CWORD; i++)); do
        if ((i == 0)) || [[ $line == [[:space:]]* ]]; then words+=(''); fi
        line=${line#"${line%%[![:space:]]*}"}
        piece=${line:0:${#COMP_WORDS[i]}}
        line=${line:${#piece}}
        words[-1]+=${piece//[\\\'\"]/}
    done
}

# Offers the lines of stdin that start with the current word.
_ptxrt_offer() {
    local current=${words[-1]} candidate typed=
    [[ $current == *:* && $COMP_WORDBREAKS == *:* ]] && typed=${current%:*}:
    while IFS= read -r candidate; do
        [[ $candidate == "$current"* ]] || continue
        if [[ ${COMP_WORDS[COMP_CWORD]} != [\'\"]* ]]; then
            printf -v candidate %q "${candidate#"$typed"}"
        elif [[ $candidate == *[\'\"\$\`\\!]* ]]; then
            continue
        fi
        COMPREPLY+=("$candidate")
    done
}

_ptxrt() {
    local program=${1/#\~\//$HOME/} words help word operands=() option=
    COMPREPLY=()
    _ptxrt_split
    if ((${#words[@]} == 2)) || [[ ${words[1]} == help ]]; then
        _ptxrt_offer < <("$program" --help 2>/dev/null | sed -n 's/^  \([a-z]\+\)  .*/\1/p')
        return
    fi
    help=$("$program" help "${words[1]}" 2>/dev/null) || return
    for word in "${words[@]:2:${#words[@]}-3}"; do
        if [[ $option ]]; then
            option=
        elif [[ $word != -* ]]; then
            operands+=("$word")
        elif [[ $help == *[\ ,]\ "$word "[A-Za-z]* || $help == *"  $word, --"+([a-z])\ [A-Z]* ]]; then
            option=$word
        fi
    done
    case $option in
    --device) _ptxrt_offer < <(printf '%s\n' auto cpu gpu local-rank) ;;
    --arch) _ptxrt_offer < <(printf 'sm_%s\n' 75 80 86 89 90 90a 100 120) ;;
    --compiler) _ptxrt_offer < <(printf '%s\n' nvrtc nvcc) ;;
    --format) _ptxrt_offer < <(printf '%s\n' cubin fatbin ptx) ;;
    --lang) _ptxrt_offer < <(printf '%s\n' c csharp fortran python) ;;
    '')
        if [[ ${words[-1]} == -* && ${words[-1]} != *=* ]]; then
            _ptxrt_offer < <(grep -- '^  -' <<<"$help" | grep -oE -- ' --[a-z-]+( |\[|$)' | tr -d ' [')
        elif [[ ${words[1]} == cache ]]; then
            _ptxrt_offer < <(printf '%s\n' info clear)
        elif [[ ${words[1]} == run ]] && ((${#operands[@]} == 1)); then
            _ptxrt_offer < <("$program" list --names -- "${operands[0]/#\~\//$HOME/}" 2>/dev/null)
        fi
        ;;
    esac
}

complete -o default -F _ptxrt ptxrt
