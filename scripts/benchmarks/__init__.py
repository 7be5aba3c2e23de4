"""One module per area, each with `measure(scratch) -> Iterator[Figure]`."""
