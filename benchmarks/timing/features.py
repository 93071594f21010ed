"""What each feature costs on a small and a large input, through the command and, where it has one, through Python."""

from timing.bench import SENTENCE, Bench, ontolink

_FORMATS = ("csv", "parquet", "html")
_PHRASE = "big head"


def features(bench: Bench) -> None:
    """CPU seconds. The command's include its start-up, which the small input shows."""
    articles, gold = bench.args.articles, bench.args.gold
    small = bench.corpus("small", [SENTENCE])
    print(f"  {'CPU seconds':<44}{'command, small':>16}{'command, large':>16}{'Python, large':>16}")

    def show(name: str, *seconds: float | None) -> None:
        print(f"  {name:<44}" + "".join(f"{'' if s is None else f'{s:.2f}':>16}" for s in seconds).rstrip(), flush=True)

    for options, settings in (
        (["--fast"], {"fast": True}),
        (["--fast", "--no-db"], None),
        (["--fast", "--nested"], {"fast": True, "nested": True}),
        (["--fast", "--spelling", "none"], {"fast": True, "spelling": "none"}),
    ):
        python = None if settings is None else bench.python("link", articles, **settings)["cpu"]
        show(" ".join(["link", *options]), *(bench.link(notes, *options).cpu for notes in (small, articles)), python)
    for suffix in _FORMATS:
        costs = (bench.link(notes, "--fast", "--keep-text", out=f"out.{suffix}").cpu for notes in (small, articles))
        show(f"link --fast --keep-text, to {suffix}", *costs)
    given = bench.link(gold, "--model", "none", "--given-spans").cpu
    show(f"link --given-spans, {gold.name}", None, given, bench.python("given", gold)["cpu"])
    found = bench.python("search", gold)
    one = ontolink("search", _PHRASE, *bench.index_option).cpu
    show(f"search: one phrase, and {found['phrases']:,}", one, None, found["cpu"])

    out, db = bench.scratch / "features.jsonl", bench.scratch / "features.duckdb"
    ontolink("link", gold, "--fast", *bench.index_option, "--keep-text", "--out", out, "--db", db)
    show(
        f"eval --predictions, {gold.name}", None, ontolink("eval", gold, "--predictions", out, *bench.index_option).cpu
    )
    show("runs", ontolink("runs", "--db", db).cpu)
    show("--help", ontolink("--help").cpu)
