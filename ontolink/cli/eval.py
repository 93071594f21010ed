def add_parser(subparsers: object) -> None:
    """The `eval` command is not built yet."""
