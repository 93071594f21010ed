def add_parser(subparsers: object) -> None:
    """The `experiment` command is not built yet."""
