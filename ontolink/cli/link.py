def add_parser(subparsers: object) -> None:
    """The `link` command is not built yet."""
