def add_parser(subparsers: object) -> None:
    """The `index` command is not built yet."""
