# shellcheck shell=bash
# Completion of lastcall for bash.

_lastcall() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words='--config --set --help'
  COMPREPLY=()
  case $previous in
    --config) compopt -o default; return ;;
    --hooks | --run-dir) compopt -o dirnames; return ;;
    --set | --within | --group | --cluster | --reason | --grace | --timeout | --since) return ;;
    --signal) mapfile -t COMPREPLY < <(compgen -A signal -- "$current"); return ;;
    --for) mapfile -t COMPREPLY < <(compgen -W 'drain notice' -- "$current"); return ;;
    --as) mapfile -t COMPREPLY < <(compgen -W 'spot scale-in' -- "$current"); return ;;
  esac
  if [ "$COMP_CWORD" -eq 1 ]; then
    words='run status drain resume reload hold wait drill report doctor policy config --help --version'
  else
    case ${COMP_WORDS[1]} in
      status) words+=' --json --watch' ;;
      drain) words+=' --json --within --dry-run --as --reason' ;;
      drill) words+=' --json --hooks --within spot scale-in kubernetes ecs nomad docker rebalance hold maintenance shutdown launch' ;;
      hold) words='--help --signal --grace --run-dir' ;;
      wait) words='--help --json --for --timeout --run-dir' ;;
      report) words='--help --json --since'; compopt -o default 2>/dev/null ;;
      doctor) words+=' --json --group --send-test' ;;
      policy) words+=' --json --group --cluster --wildcards --no-doctor' ;;
      resume | reload | config) words+=' --json' ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -F _lastcall lastcall
