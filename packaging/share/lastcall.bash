# shellcheck shell=bash
# Completion of lastcall for bash.

_lastcall() {
  local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} words='--config --set --help'
  COMPREPLY=()
  case $previous in
    --config) compopt -o default; return ;;
    --hooks) compopt -o dirnames; return ;;
    --set | --within | --group) return ;;
  esac
  if [ "$COMP_CWORD" -eq 1 ]; then
    words='run status drain resume drill doctor policy config --help --version'
  else
    case ${COMP_WORDS[1]} in
      status) words+=' --json --watch' ;;
      drain) words+=' --json --within --dry-run' ;;
      drill) words+=' --json --hooks --within spot scale-in kubernetes ecs rebalance launch' ;;
      doctor) words+=' --json --group' ;;
      policy) words+=' --json --group --no-doctor' ;;
      resume | config) words+=' --json' ;;
    esac
  fi
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -F _lastcall lastcall
