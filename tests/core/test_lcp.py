import itertools
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linprog, lsq_linear

from benchmarks.lcp import read_siconos
from posewright.core.lcp import METHODS, Status, solve_lcp

ALL = ("auto", *METHODS)
INF = np.inf


def error(M, q, z, lower=0.0, upper=INF):
    w = np.einsum("...ij,...j->...i", M, z) + q
    return np.abs(z - np.clip(z - w, lower, upper)).max(axis=-1)


def enumerated(M, q, lower, upper):
    """Every solution with a regular basis, by trying each variable low, high and between."""
    for sides in map(np.array, itertools.product((-1, 0, 1), repeat=len(q))):
        z, free = np.choose(sides + 1, [lower, 0.0, upper]), sides == 0
        if np.isfinite(z).all():
            z[free] = np.linalg.lstsq(M[free][:, free], -(M @ z + q)[free], rcond=1e-12)[0]
            if error(M, q, z, lower, upper) < 1e-9:
                yield z


def definite(rng, batch, n):
    factor = rng.normal(size=(batch, n, n))
    return factor @ factor.transpose(0, 2, 1) + 0.5 * np.eye(n)


def bounds(kind, rng, shape):
    if kind == "standard":
        return np.zeros(shape), np.full(shape, INF)
    lower = rng.integers(-2, 2, shape).astype(float)
    upper = lower + rng.integers(0, 3, shape)
    if kind == "mixed":
        lower[rng.random(shape) < 0.4], upper[rng.random(shape) < 0.4] = -INF, INF
    return lower, upper


KINDS = pytest.mark.parametrize("kind", ["standard", "boxed", "mixed"])


@KINDS
def test_every_method_finds_the_one_solution_of_a_definite_problem(kind):
    rng = np.random.default_rng(1)
    M, q = definite(rng, 25, 4), 3 * rng.normal(size=(25, 4))
    lower, upper = bounds(kind, rng, q.shape)
    expected = [next(enumerated(*problem)) for problem in zip(M, q, lower, upper, strict=True)]
    for method in ALL:
        result = solve_lcp(M, q, method, lower=lower, upper=upper)
        assert result.solved.all(), method
        np.testing.assert_allclose(result.z, expected, atol=1e-7, err_msg=method)


@KINDS
def test_degenerate_semidefinite_problems_are_solved_or_refuted_as_enumeration_says(kind):
    rng = np.random.default_rng(2)
    factor = rng.integers(-1, 2, (60, 4, 2)).astype(float)
    M, q = factor @ factor.transpose(0, 2, 1), rng.integers(-1, 2, (60, 4)).astype(float)
    lower, upper = bounds(kind, rng, q.shape)
    solutions = [next(enumerated(*p), None) for p in zip(M, q, lower, upper, strict=True)]
    solvable = np.array([z is not None for z in solutions])
    w = np.array([m @ z + b for m, b, z in zip(M, q, solutions, strict=True) if z is not None])
    for method in ("auto", "lemke", "dantzig", "interior-point"):
        result = solve_lcp(M, q, method, lower=lower, upper=upper)
        expected = np.where(solvable, Status.SOLVED, Status.INFEASIBLE)
        np.testing.assert_array_equal(result.status, expected, err_msg=method)
        np.testing.assert_allclose(result.w[solvable], w, atol=1e-7, err_msg=method)


@KINDS
@pytest.mark.parametrize("method", ALL)
def test_no_method_claims_a_wrong_answer_on_any_matrix(kind, method):
    rng = np.random.default_rng(3)
    M, q = rng.integers(-2, 3, (200, 4, 4)), rng.integers(-2, 3, (200, 4))
    lower, upper = bounds(kind, rng, q.shape)
    result = solve_lcp(M, q, method, lower=lower, upper=upper, max_iterations=40)
    errors = error(M, q, result.z, lower, upper)
    np.testing.assert_allclose(result.residual, errors, rtol=1e-6, atol=1e-9)
    assert (errors[result.solved] < 1e-8).all()
    assert ((lower <= result.z) & (result.z <= upper)).all()


def test_lemke_says_infeasible_only_when_a_linear_program_agrees():
    rng = np.random.default_rng(4)
    M, q = rng.integers(-2, 3, (80, 3, 3)), rng.integers(-2, 3, (80, 3))
    refuted = np.flatnonzero(solve_lcp(M, q, "lemke").status == Status.INFEASIBLE)
    assert len(refuted) > 5
    assert all(linprog(np.zeros(3), -M[i], q[i]).status == 2 for i in refuted)


def test_lemke_solves_any_matrix_inside_a_finite_box():
    rng = np.random.default_rng(5)
    M, q = rng.integers(-2, 3, (300, 5, 5)), rng.integers(-2, 3, (300, 5))
    assert solve_lcp(M, q, "lemke", lower=-1, upper=1).solved.all()


def test_lemke_does_not_cycle_when_every_ratio_ties():
    rng = np.random.default_rng(6)
    strictly_copositive = rng.integers(0, 3, (500, 6, 6)) + np.eye(6)
    assert solve_lcp(strictly_copositive, -np.ones(6), "lemke").solved.all()
    result = solve_lcp([[1, 2, 0], [0, 1, 2], [2, 0, 1]], [-1, -1, -1], "lemke")
    np.testing.assert_allclose(result.z, 1 / 3)


@pytest.mark.parametrize("method", ["auto", "lemke", "dantzig", "murty", "interior-point"])
def test_non_symmetric_definite_problems(method):
    rng = np.random.default_rng(7)
    skew = rng.normal(size=(50, 8, 8))
    M, q = definite(rng, 50, 8) + skew - skew.transpose(0, 2, 1), rng.normal(size=(50, 8))
    assert error(M, q, solve_lcp(M, q, method).z).max() < 1e-9


@pytest.mark.parametrize("method", ALL)
def test_a_large_boxed_problem_matches_bounded_least_squares(method):
    rng = np.random.default_rng(8)
    A, b = rng.normal(size=(120, 40)), 5 * rng.normal(size=120)
    result = solve_lcp(A.T @ A, -A.T @ b, method, lower=-0.3, upper=0.4)
    np.testing.assert_allclose(result.z, lsq_linear(A, b, (-0.3, 0.4), "bvls").x, atol=1e-8)


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize("size", [1e-12, 1.0, 1e12])
def test_units_do_not_matter(method, size):
    rng = np.random.default_rng(9)
    M, q, units = definite(rng, 10, 5), rng.normal(size=(10, 5)), np.logspace(-4, 4, 5)
    result = solve_lcp(M * units * units[:, None], size * q * units, method)
    assert result.solved.all()
    np.testing.assert_allclose(result.z * units / size, solve_lcp(M, q).z, atol=1e-8)


@pytest.mark.parametrize("method", ALL)
@pytest.mark.parametrize("spread", [4, 6])
def test_a_row_of_small_numbers_is_solved_too(method, spread):
    rng = np.random.default_rng(12)
    units = np.logspace(-spread, spread, 5)
    M, q = definite(rng, 40, 5) * units * units[:, None], rng.normal(size=(40, 5))
    result = solve_lcp(M, q, method)
    terms = np.einsum("bij,bj->bi", np.abs(M), result.z) + np.abs(q)
    assert (result.w / terms).min() > -1e-2
    assert result.solved.all()
    assert not solve_lcp([[1, 0], [0, 0]], [-1e6, -1e-5], method).solved


@pytest.mark.parametrize(
    ("M", "q", "options", "status"),
    [
        ([[1, -1], [-1, 1]], [-1, -1], {}, Status.INFEASIBLE),
        ([[0, 1], [1, 0]], [-1, -1], {"method": "pgs"}, Status.UNSUITABLE_MATRIX),
        ([[0, -1], [1, 0]], [1, -1], {"method": "murty"}, Status.UNSUITABLE_MATRIX),
        ([[0, 1], [1, 0]], [-1, -1], {"method": "dantzig"}, Status.UNSUITABLE_MATRIX),
        ([[0, 1], [1, 0]], [-1, -1], {"method": "interior-point"}, Status.UNSUITABLE_MATRIX),
        ([[0, 1], [1, 0]], [-1, -1], {"method": "lemke"}, Status.RAY_TERMINATED),
        (
            np.eye(3),
            [-1, -2, -3],
            {"method": "lemke", "max_iterations": 2},
            Status.OUT_OF_ITERATIONS,
        ),
    ],
)
def test_failures_are_told_apart(M, q, options, status):
    result = solve_lcp(M, q, **options)
    assert result.status is status
    assert result.solved is False


def test_the_default_chooses_a_method_for_each_matrix_of_a_batch():
    result = solve_lcp([[[2, 1], [1, 2]], [[0, -1], [1, 0]]], [[-1, -1], [1, -1]])
    assert result.solved.all()
    assert list(result.method) == ["murty", "lemke"]


@pytest.mark.parametrize("method", ["murty", "pgs"])
def test_a_warm_start_saves_iterations(method):
    rng = np.random.default_rng(10)
    M, q = definite(rng, 20, 12), rng.normal(size=(20, 12))
    cold = solve_lcp(M, q, method)
    warm = solve_lcp(M, q, method, start=cold.z)
    assert warm.solved.all()
    assert warm.iterations.sum() < cold.iterations.sum() / 2


def test_over_relaxation_speeds_up_a_stiff_problem():
    M, q = 2 * np.eye(12) - np.eye(12, k=1) - np.eye(12, k=-1), -np.ones(12)
    plain, relaxed = (solve_lcp(M, q, "pgs", relaxation=r) for r in (1.0, 1.6))
    assert plain.solved and relaxed.solved
    assert relaxed.iterations < plain.iterations / 4


@pytest.mark.parametrize("method", ALL)
def test_batch_axes_broadcast_and_may_be_empty(method):
    q = np.random.default_rng(11).normal(size=(2, 3, 4))
    result = solve_lcp(2 * np.eye(4), q, method)
    np.testing.assert_allclose(result.z, np.maximum(-q / 2, 0), atol=1e-9)
    assert result.solved.shape == result.residual.shape == (2, 3)
    assert solve_lcp([], [], method).solved
    assert solve_lcp(np.eye(4), np.zeros((0, 4)), method).z.shape == (0, 4)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("M", np.ones((2, 3))),
        ("M", [[1, np.nan], [0, 1]]),
        ("q", [1, 2, 3]),
        ("q", [1, INF]),
        ("q", np.ones((4, 2))),
        ("lower", [np.nan, 0]),
        ("lower", [0, 0, 0]),
        ("lower", 6),
        ("upper", -INF),
        ("upper", "high"),
        ("start", [0]),
        ("tolerance", 0),
        ("relaxation", 2),
        ("max_iterations", 0),
        ("method", "simplex"),
    ],
)
def test_bad_input_is_refused_by_name(name, value):
    arguments = {"M": np.tile(np.eye(2), (3, 1, 1)), "q": [1, 1], "upper": 5, name: value}
    with pytest.raises(ValueError, match=f"^{name} " + "(.*lemke.*pgs)" * (name == "method")):
        solve_lcp(**arguments)


@pytest.mark.parametrize("method", ALL)
def test_the_siconos_problems(data, method):
    problems = [read_siconos(path) for path in sorted((data / "lcp").glob("*.dat"))]
    assert len(problems) == 10
    for M, q in problems:
        least, symmetric = np.linalg.eigvalsh(M + M.T)[0], np.allclose(M, M.T)
        in_class = {
            "dantzig": symmetric and least > -1e-9,
            "murty": least > 1e-9,
            "pgs": symmetric and least > -1e-9,
            "interior-point": least > -1e-9,
        }.get(method, True)
        result = solve_lcp(M, q, method)
        assert result.solved or not in_class
        assert not result.solved or error(M, q, result.z) <= 1e-8


def test_the_rope_example_rests_on_its_obstacle(capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/rope_over_obstacle.py"))
    assert capsys.readouterr().out.count("SOLVED") == len(METHODS)
    assert example["gap"].min() > -1e-12
    assert 0 < example["push"].sum() < example["WEIGHT"]
