def add_parser(subparsers: object) -> None:
    """The `runs` command is not built yet."""
