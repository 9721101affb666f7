"""One module for each subcommand, each with `describe(parser)` and `execute(args)`."""
