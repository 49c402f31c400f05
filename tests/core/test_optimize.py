import numpy as np
import pytest
import scipy.optimize

from posewright.core import optimize

every_method = pytest.mark.parametrize("method", optimize.METHODS)


def rosenbrock(x):
    return np.concatenate([10.0 * (x[:, 1:] - x[:, :-1] ** 2), 1.0 - x[:, :-1]], axis=1)


def beale(x):
    return (1.5, 2.25, 2.625) - x[:, :1] * (1.0 - x[:, 1:] ** np.arange(1, 4))


def powell(x):
    a, b, c, d = x.T
    return np.stack([a + 10 * b, 5**0.5 * (c - d), (b - 2 * c) ** 2, 10**0.5 * (a - d) ** 2], 1)


def jennrich_sampson(x):
    steps, x = np.arange(1, 11), np.minimum(x, 5.0)
    return 2.0 + 2.0 * steps - np.exp(steps * x[:, :1]) - np.exp(steps * x[:, 1:])


def halved_square(residual):
    return lambda x: 0.5 * (residual(x) ** 2).sum(axis=1)


INF = np.inf
SQUARES = {
    "Rosenbrock": (rosenbrock, [-1.2, 1.0], -INF, INF),
    "Rosenbrock in 5": (rosenbrock, [0.5, 0.2, 0.0, 0.8, 1.5], -INF, INF),
    "bounded Rosenbrock": (rosenbrock, [-1.2, 1.0, 0.5], (-2, -2, 0.3), (0.6, 2, 2)),
    "Beale": (beale, [1.0, 0.0], -INF, INF),
    "bounded Beale": (beale, [1.0, 0.0], 0.0, (2.0, 1.0)),
    "Powell singular": (powell, [3.0, -1.0, 0.0, 1.0], -INF, INF),
    "Jennrich-Sampson": (jennrich_sampson, [0.3, 0.4], -INF, INF),
}


def scipy_minimum(function, start, lower, upper):
    bounds = scipy.optimize.Bounds(*np.broadcast_arrays(lower, upper, start)[:2])
    options = {"ftol": 1e-15, "gtol": 1e-10}
    return scipy.optimize.minimize(
        lambda x: function(x[None])[0], start, jac="3-point", bounds=bounds, options=options
    )


@every_method
@pytest.mark.parametrize("as_squares", [True, False])
@pytest.mark.parametrize(("residual", "start", "lower", "upper"), SQUARES.values(), ids=SQUARES)
@pytest.mark.slow
def test_standard_functions_reach_scipys_minimum(residual, start, lower, upper, as_squares, method):
    function = halved_square(residual)
    solve, given = (
        (optimize.least_squares, residual) if as_squares else (optimize.minimize, function)
    )
    result = solve(given, start, lower=lower, upper=upper, method=method)
    exact = {"ftol": 1e-15, "xtol": 1e-15, "gtol": 1e-15}
    expected = scipy.optimize.least_squares(
        lambda x: residual(x[None])[0], start, "3-point", (lower, upper), **exact
    )
    assert result.converged
    assert result.value == pytest.approx(expected.cost, rel=1e-8, abs=1e-10)
    assert result.x == pytest.approx(expected.x, abs=2e-3)
    assert (result.x >= lower).all() and (result.x <= upper).all()


def camel(x):
    a, b = x.T
    return (4 - 2.1 * a**2 + a**4 / 3) * a**2 + a * b + (4 * b**2 - 4) * b**2


@every_method
def test_a_batch_of_starts_each_ends_at_a_minimum_of_a_function_with_saddles(method):
    starts = np.random.default_rng(0).uniform(-1.5, 1.5, (3, 4, 2))
    result = optimize.minimize(camel, starts, lower=(-1.6, -0.6), upper=2.0, method=method)
    assert result.x.shape == starts.shape
    assert result.converged.all()
    for x, value in zip(result.x.reshape(-1, 2), result.value.ravel(), strict=True):
        nearby = scipy_minimum(camel, x + 1e-3, (-1.6, -0.6), 2.0)
        assert value == pytest.approx(nearby.fun, abs=1e-9)


def test_newton_leaves_a_saddle_point():
    assert optimize.minimize(camel, [0.0, 0.0]).value == pytest.approx(-1.0316284535)


def test_newton_converges_quadratically():
    def after(iterations):
        return optimize.minimize(
            lambda x: (np.exp(x) - x).sum(axis=1) + 0.5 * (x[:, 0] - x[:, 1]) ** 2,
            [1.0, 0.6],
            gradient=lambda x: np.expm1(x) + x - x[:, ::-1],
            hessian=lambda x: np.eye(2) * np.exp(x)[:, None] + [[1, -1], [-1, 1]],
            max_iterations=iterations,
        ).x

    errors = np.array([np.abs(after(iterations)).max() for iterations in range(2, 6)])
    assert errors[-1] < 1e-6
    assert (errors[1:] < 2.0 * errors[:-1] ** 2).all()


@every_method
def test_the_history_never_rises(method):
    result = optimize.least_squares(rosenbrock, [[-1.2, 1], [1, 1]], method=method, history=True)
    assert result.history.shape == (2, result.iterations.max() + 1)
    assert result.history[0, 0] == pytest.approx(12.1)
    assert (np.diff(result.history) <= 0.0).all()


@every_method
def test_a_step_into_where_the_function_is_undefined_is_taken_back(method):
    def function(x):
        return np.where(x > 0.0, 20.0 * x - np.log(np.abs(x) + 1e-300), np.nan)[:, 0]

    assert optimize.minimize(function, [0.9], method=method).x == pytest.approx(0.05, abs=1e-6)


def test_running_out_of_iterations_is_not_called_converged():
    assert not optimize.least_squares(rosenbrock, [-1.2, 1.0], max_iterations=3).converged


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"start": [np.nan, 0.0]}, "start contains NaN"),
        ({"start": 1.0}, "start must have shape"),
        ({"lower": 1.0, "upper": 0.0}, "lower must not be above upper"),
        ({"lower": [0, 0, 0]}, "lower must be numbers that broadcast"),
        ({"upper": np.nan}, "upper contains NaN"),
        (
            {"method": "simplex"},
            "method must be one of newton, bfgs, broyden, dogleg, gauss-newton",
        ),
        ({"gradient": lambda x: x[:, 0]}, "gradient must return shape"),
        ({"function": lambda x: np.full(len(x), np.nan)}, "not finite at start"),
    ],
)
def test_bad_input_is_refused_by_name(arguments, message):
    with pytest.raises(ValueError, match=message):
        optimize.minimize(**{"function": camel, "start": [1.0, 1.0], **arguments})
