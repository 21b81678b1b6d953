"""The wall time of whole commands, each in a new process, with an empty cache unless it says so."""

import statistics

from running import SHIPPED, arguments, command, head, row, scratch


def start(data, out):
    for word in "--help", "plugins":
        row(
            f"engine {word}",
            f"{statistics.median(command(word, cache='') for _ in range(9)):.2f}",
            "",
        )


def twice(name, out, *more):
    words = "run", SHIPPED / f"{name}.yaml", "--out", out / f"{name}-{len(more)}", *more
    with scratch() as cache:
        first, second = (f"{command(*words, cache=cache):.1f}" for _ in range(2))
    row(f"{name}.yaml on {more[-1].name if more else 'the sample'}", first, second)


def sample(data, out):
    for file in sorted(SHIPPED.glob("*.yaml")):
        twice(file.stem, out)


def tweets(data, out):
    for name in "quick", "keaht":
        twice(name, out, "--data", data / "raw" / "covid-vaccine.csv.gz")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, sample, tweets)}
    given = arguments(__doc__, parts)
    head("Command", "Seconds", "Again, from the cache")
    parts[given.part](given.data, given.out)
