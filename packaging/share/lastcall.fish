# Completion of lastcall for fish.

complete -c lastcall -f
complete -c lastcall -n __fish_use_subcommand -a run -d 'Run the agent in the foreground'
complete -c lastcall -n __fish_use_subcommand -a status -d 'Show what the agent sees and waits for'
complete -c lastcall -n __fish_use_subcommand -a drain -d 'Drain this host by hand'
complete -c lastcall -n __fish_use_subcommand -a resume -d 'Put this host back to work'
complete -c lastcall -n __fish_use_subcommand -a reload -d 'Apply the configuration to the running agent'
complete -c lastcall -n __fish_use_subcommand -a hold -d 'Run a command that a drain waits for'
complete -c lastcall -n __fish_use_subcommand -a wait -d 'Wait until a drain has begun'
complete -c lastcall -n __fish_use_subcommand -a drill -d 'Rehearse a notice against a built-in cloud'
complete -c lastcall -n __fish_use_subcommand -a report -d 'Sum up the reports of a fleet'
complete -c lastcall -n __fish_use_subcommand -a doctor -d 'Check the host, its permissions and its group'
complete -c lastcall -n __fish_use_subcommand -a policy -d 'Print the least IAM policy'
complete -c lastcall -n __fish_use_subcommand -a config -d 'Check and print the configuration'

complete -c lastcall -l help
complete -c lastcall -n 'not __fish_use_subcommand' -l config -rF -d 'Configuration file'
complete -c lastcall -n 'not __fish_use_subcommand' -l set -x -d 'Override section.key=value'
complete -c lastcall -n '__fish_seen_subcommand_from status drain resume reload wait drill report doctor policy config' -l json -d 'Print JSON'
complete -c lastcall -n '__fish_seen_subcommand_from status' -l watch -d 'Keep following'
complete -c lastcall -n '__fish_seen_subcommand_from drain drill' -l within -x -d 'Time until the deadline'
complete -c lastcall -n '__fish_seen_subcommand_from drain' -l dry-run -d 'Print the plan only'
complete -c lastcall -n '__fish_seen_subcommand_from drain' -l as -xa 'spot scale-in' -d 'Rehearse a notice'
complete -c lastcall -n '__fish_seen_subcommand_from drain' -l reason -x -d 'Why'
complete -c lastcall -n '__fish_seen_subcommand_from drill' -a 'spot scale-in kubernetes ecs nomad docker rebalance hold maintenance shutdown launch'
complete -c lastcall -n '__fish_seen_subcommand_from drill' -l hooks -xa '(__fish_complete_directories)' -d 'Really run these hooks'
complete -c lastcall -n '__fish_seen_subcommand_from doctor policy' -l group -x -d 'Auto Scaling group'
complete -c lastcall -n '__fish_seen_subcommand_from report' -F
complete -c lastcall -n '__fish_seen_subcommand_from report' -l since -x -d 'Only recent episodes'
complete -c lastcall -n '__fish_seen_subcommand_from doctor' -l send-test -d 'Send a test report to each receiver'
complete -c lastcall -n '__fish_seen_subcommand_from policy' -l no-doctor -d 'Leave out what only doctor needs'
complete -c lastcall -n '__fish_seen_subcommand_from policy' -l cluster -x -d 'ECS cluster'
complete -c lastcall -n '__fish_seen_subcommand_from policy' -l wildcards -d 'Allow writes on all where a name is not known'
complete -c lastcall -n '__fish_seen_subcommand_from hold wait' -l run-dir -xa '(__fish_complete_directories)' -d "The agent's folder"
complete -c lastcall -n '__fish_seen_subcommand_from hold' -l signal -x -d 'Send this when a drain begins'
complete -c lastcall -n '__fish_seen_subcommand_from hold' -l grace -x -d 'Send SIGTERM this long before time is up'
complete -c lastcall -n '__fish_seen_subcommand_from wait' -l for -xa 'drain notice' -d 'What to wait for'
complete -c lastcall -n '__fish_seen_subcommand_from wait' -l timeout -x -d 'Give up after this long'
