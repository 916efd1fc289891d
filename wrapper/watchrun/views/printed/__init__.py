"""What the subcommands print: `status`, `why`, `events` and `logs`."""
