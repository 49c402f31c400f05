"""The complementarity solvers: against a compiled Lemke, and against each other."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from posewright.core.arrays import Floats
from posewright.core.lcp import METHODS, solve_lcp

from .harness import Row, cpu_time, duration, markdown_table, run_peer, timed
from .harness.jobs import DATA

Problems = dict[str, Floats]
_ALL = ("auto", *METHODS)


def read_siconos(path: Path) -> tuple[Floats, Floats]:
    """M and q from a dense Siconos file: six numbers of heading, M by columns, then q."""
    words = path.read_text().split()
    n = int(words[0])
    numbers = np.array(words[6 : 6 + n * n + n], dtype=float)
    return numbers[: n * n].reshape(n, n).T, numbers[n * n :]


def rows(rng: np.random.Generator) -> Iterator[Row]:
    standard = _definite(rng, 1000, 20)
    peer = run_peer("lcp:quantecon_lemke", **standard)
    for kind, problems in (("boxed", _boxed(standard)), ("standard", standard)):
        solve = partial(solve_lcp, **problems)
        result = solve()
        agrees = kind == "boxed" or np.allclose(result.z, peer["z"], atol=1e-7)
        yield Row(
            f"1,000 {kind} LCPs of size 20",
            cpu_time(solve, 5),
            "quantecon Lemke",
            float(peer["seconds"]),
            target=1 / 3,
            note=f"{result.solved.mean():.1%} solved"
            + "; the peer has no upper bounds, and solves them without" * (kind == "boxed"),
            correct=bool(result.solved.all() and agrees),
        )


def tables(rng: np.random.Generator) -> Iterator[str]:
    classes = {
        "Definite, n = 20": _definite(rng, 200, 20),
        "The same, boxed": _boxed(_definite(rng, 200, 20)),
        "Definite, n = 200": _definite(rng, 5, 200),
        "Semidefinite, n = 20, rank 10": _semidefinite(rng, 200, 20),
        "Copositive, not symmetric, n = 20": {
            "M": rng.random((200, 20, 20)),
            "q": rng.normal(size=(200, 20)),
        },
    }
    lines = [[name, *(_cell(p, method) for method in _ALL)] for name, p in classes.items()]
    siconos = [read_siconos(path) for path in sorted(DATA.glob("lcp/*.dat"))]
    if siconos:
        counts = (sum(solve_lcp(M, q, method).solved for M, q in siconos) for method in _ALL)
        lines.append(["Siconos test problems", *(f"{n} of {len(siconos)}" for n in counts)])
    yield markdown_table(["Problems", *(f"`{method}`" for method in _ALL)], lines)


def _cell(problems: Problems, method: str) -> str:
    """The share solved, the median iterations and the time for each problem."""
    seconds, result = timed(partial(solve_lcp, method=method, **problems))
    if not result.solved.any():
        return "0%"
    iterations = np.median(result.iterations[result.solved])
    return f"{result.solved.mean():.0%} / {iterations:.0f} / {duration(seconds / len(result.z))}"


def _definite(rng: np.random.Generator, count: int, n: int) -> Problems:
    factor = rng.normal(size=(count, n, n))
    M = factor @ factor.transpose(0, 2, 1) / n + 0.1 * np.eye(n)
    return {"M": M, "q": rng.normal(size=(count, n))}


def _boxed(problems: Problems) -> Problems:
    return {**problems, "lower": np.array(-1.0), "upper": np.array(1.0)}


def _semidefinite(rng: np.random.Generator, count: int, n: int) -> Problems:
    """More contacts than freedoms, built around a solution so that one exists."""
    factor = rng.normal(size=(count, n, n // 2))
    M = factor @ factor.transpose(0, 2, 1)
    z_minus_w = rng.normal(size=(count, n))
    z, w = np.maximum(z_minus_w, 0), np.maximum(-z_minus_w, 0)
    return {"M": M, "q": w - np.einsum("bij,bj->bi", M, z)}
