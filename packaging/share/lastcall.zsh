#compdef lastcall

local -a commands=(
  'run:run the agent in the foreground'
  'status:show what the agent sees and waits for'
  'drain:drain this host by hand'
  'resume:put this host back to work'
  'reload:apply the configuration to the running agent'
  'hold:run a command that a drain waits for'
  'wait:wait until a drain has begun'
  'drill:rehearse a notice against a built-in cloud'
  'report:sum up the reports of a fleet'
  'doctor:check the host, its permissions and its group'
  'policy:print the least IAM policy'
  'config:check and print the configuration'
)
if (( CURRENT == 2 )); then
  _describe command commands
  return
fi

local -a options=('--config[configuration file]:file:_files' '*--set[override a setting]:section.key=value:' '--help')
local within='--within[time until the deadline]:duration:' group='--group[Auto Scaling group]:name:'
local run_dir='--run-dir[the folder of the agent]:folder:_files -/'
[[ $words[2] == run ]] || options+=('--json[print JSON]')
case $words[2] in
  status) options+=('--watch[keep following]') ;;
  drain) options+=($within '--dry-run[print the plan only]' '--as[rehearse a notice]:notice:(spot scale-in)'
                   '--reason[why]:text:') ;;
  drill) options+=($within '--hooks[really run these hooks]:folder:_files -/'
                   ':scenario:(spot scale-in kubernetes ecs nomad docker rebalance hold maintenance shutdown launch)') ;;
  hold) options=('--help' $run_dir '--signal[send this when a drain begins]:signal:_signals'
                 '--grace[send SIGTERM this long before time is up]:duration:' '*::command:_normal') ;;
  wait) options=('--help' '--json[print JSON]' $run_dir '--for[what to wait for]:event:(drain notice)'
                 '--timeout[give up after this long]:duration:') ;;
  report) options=('--help' '--json[print JSON]' '--since[only recent episodes]:duration:' '*:file:_files') ;;
  doctor) options+=($group '--send-test[send a test report to each receiver]') ;;
  policy) options+=($group '--cluster[ECS cluster]:name:' '--wildcards[allow writes on all]'
                    '--no-doctor[leave out what only doctor needs]') ;;
esac
shift words
(( CURRENT-- ))
_arguments $options
