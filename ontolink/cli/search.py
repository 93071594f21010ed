def add_parser(subparsers: object) -> None:
    """The `search` command is not built yet."""
