"""The `stsg` command: one small module a subcommand."""
