# Completion of lastcall for fish.

complete -c lastcall -f
complete -c lastcall -n __fish_use_subcommand -a run -d 'Run the agent in the foreground'
complete -c lastcall -n __fish_use_subcommand -a status -d 'Show what the agent sees and waits for'
complete -c lastcall -n __fish_use_subcommand -a drain -d 'Drain this host by hand'
complete -c lastcall -n __fish_use_subcommand -a resume -d 'Put this host back to work'
complete -c lastcall -n __fish_use_subcommand -a reload -d 'Apply the configuration to the running agent'
complete -c lastcall -n __fish_use_subcommand -a drill -d 'Rehearse a notice against a built-in cloud'
complete -c lastcall -n __fish_use_subcommand -a doctor -d 'Check the host, its permissions and its group'
complete -c lastcall -n __fish_use_subcommand -a policy -d 'Print the least IAM policy'
complete -c lastcall -n __fish_use_subcommand -a config -d 'Check and print the configuration'

complete -c lastcall -l help
complete -c lastcall -n 'not __fish_use_subcommand' -l config -rF -d 'Configuration file'
complete -c lastcall -n 'not __fish_use_subcommand' -l set -x -d 'Override section.key=value'
complete -c lastcall -n '__fish_seen_subcommand_from status drain resume reload drill doctor policy config' -l json -d 'Print JSON'
complete -c lastcall -n '__fish_seen_subcommand_from status' -l watch -d 'Keep following'
complete -c lastcall -n '__fish_seen_subcommand_from drain drill' -l within -x -d 'Time until the deadline'
complete -c lastcall -n '__fish_seen_subcommand_from drain' -l dry-run -d 'Print the plan only'
complete -c lastcall -n '__fish_seen_subcommand_from drain' -l as -xa 'spot scale-in' -d 'Rehearse a notice'
complete -c lastcall -n '__fish_seen_subcommand_from drain' -l reason -x -d 'Why'
complete -c lastcall -n '__fish_seen_subcommand_from drill' -a 'spot scale-in kubernetes ecs rebalance maintenance shutdown launch'
complete -c lastcall -n '__fish_seen_subcommand_from drill' -l hooks -xa '(__fish_complete_directories)' -d 'Really run these hooks'
complete -c lastcall -n '__fish_seen_subcommand_from doctor policy' -l group -x -d 'Auto Scaling group'
complete -c lastcall -n '__fish_seen_subcommand_from policy' -l no-doctor -d 'Leave out what only doctor needs'
complete -c lastcall -n '__fish_seen_subcommand_from policy' -l cluster -x -d 'ECS cluster'
complete -c lastcall -n '__fish_seen_subcommand_from policy' -l wildcards -d 'Allow writes on all where a name is not known'
