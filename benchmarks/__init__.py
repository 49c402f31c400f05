"""Speed beside the peers. `scripts/benchmark` runs each module that has `rows` or `JOBS`."""
