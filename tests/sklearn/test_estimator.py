"""The drop-in beside scikit-learn's own class."""

import inspect
import pickle
import re

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.mixture import GaussianMixture as Theirs
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.validation import check_is_fitted
from threadpoolctl import threadpool_limits

import voxgauss as vg
from voxgauss.sklearn import GaussianMixture as Ours

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
KINDS = ["full", "tied", "diag", "spherical"]
PARAMETERS = ["weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_"]
each_kind = pytest.mark.parametrize("kind", KINDS)


def blobs(n=900, dims=5, count=4, seed=0, spacing=2.0):
    rng = np.random.default_rng(seed)
    centres, shapes = rng.normal(0, spacing, (count, dims)), rng.normal(0, 0.3, (count, dims, dims))
    labels = rng.integers(count, size=n)
    noise = np.einsum("nij,nj->ni", shapes[labels] + np.eye(dims), rng.normal(size=(n, dims)))
    return centres[labels] + noise


def explicit(x, kind, count=4, **options):
    """The options of a fit whose start is given in full."""
    precision = 1 / x.var(axis=0)
    precisions = {
        "full": np.array([np.diag(precision)] * count),
        "tied": np.diag(precision),
        "diag": np.array([precision] * count),
        "spherical": np.full(count, precision.min()),
    }
    return {
        "n_components": count,
        "covariance_type": kind,
        "weights_init": np.full(count, 1 / count, x.dtype),
        "means_init": x[:count].copy(),
        "precisions_init": precisions[kind],
    } | options


def assert_same_model(ours, theirs, tolerance, names=PARAMETERS):
    """Each array agrees within `tolerance` of its largest value."""
    for name in names:
        got, wanted = getattr(ours, name), getattr(theirs, name)
        assert got.shape == wanted.shape, name
        assert np.abs(got - wanted).max() <= tolerance * np.abs(wanted).max(), name


def test_it_has_the_same_parameters_defaults_and_attributes():
    assert inspect.signature(Ours) == inspect.signature(Theirs)
    assert vars(Ours().fit(blobs())).keys() == vars(Theirs().fit(blobs())).keys()


@each_kind
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_check_estimator(kind):
    results = check_estimator(Ours(covariance_type=kind))
    assert sum(result["status"] == "passed" for result in results) > 35


@each_kind
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-7), (np.float32, 1e-3)])
def test_the_same_start_gives_the_same_model(each_isa, kind, dtype, tolerance):
    x = blobs().astype(dtype)
    ours, theirs = (cls(**explicit(x, kind, max_iter=20, tol=0)).fit(x) for cls in (Ours, Theirs))
    assert_same_model(ours, theirs, tolerance)
    assert all(getattr(ours, name).dtype == dtype for name in PARAMETERS)
    assert ours.lower_bound_ == pytest.approx(theirs.lower_bound_, rel=tolerance)
    for method in ("score_samples", "predict_proba", "score", "aic", "bic"):
        got, wanted = getattr(ours, method)(x), getattr(theirs, method)(x)
        assert got.dtype == dtype if np.ndim(wanted) else isinstance(got, float)
        np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance)
    assert np.mean(ours.predict(x) == theirs.predict(x)) > 0.998


@each_kind
def test_it_stops_at_the_same_step_and_draws_the_same_samples(kind):
    x = blobs()
    ours, theirs = (cls(**explicit(x, kind, random_state=3)) for cls in (Ours, Theirs))
    np.testing.assert_array_equal(ours.fit_predict(x), theirs.fit_predict(x))
    assert (ours.n_iter_, ours.converged_) == (theirs.n_iter_, True)
    np.testing.assert_allclose(ours.sample(50)[0], theirs.sample(50)[0], atol=1e-5)


@given(st.integers(30, 300), st.integers(1, 11), st.integers(1, 6), st.sampled_from(KINDS))
def test_any_shape_agrees(n, dims, count, kind):
    x = blobs(n, dims, count, seed=n)
    options = explicit(x, kind, count, max_iter=3, tol=0, reg_covar=1e-3)
    assert_same_model(Ours(**options).fit(x), Theirs(**options).fit(x), 1e-6)


def nearly_collinear(x):
    return np.column_stack([x, x[:, 0] + 1e-5 * np.random.default_rng(1).normal(size=len(x))])


ILL_CONDITIONED = {
    "scales from 1e-4 to 1e4": lambda x: x * np.logspace(-4, 4, x.shape[1]),
    "nearly collinear": nearly_collinear,
    "a repeated column": lambda x: np.column_stack([x, x[:, 0]]) * 10,
    "an offset of 1e4": lambda x: x + 1e4,
    "a clump of identical rows": lambda x: np.vstack(
        [np.full((1, 5), 9.0), x, np.full((99, 5), 9)]
    ),
}


@each_kind
@pytest.mark.parametrize("fault", ILL_CONDITIONED)
def test_ill_conditioned_float64(kind, fault):
    x = ILL_CONDITIONED[fault](blobs())
    ours, theirs = (cls(**explicit(x, kind, max_iter=15, tol=0)).fit(x) for cls in (Ours, Theirs))
    assert_same_model(ours, theirs, 1e-5)
    np.testing.assert_allclose(ours.score_samples(x), theirs.score_samples(x), atol=1e-4)


@each_kind
def test_a_far_component_is_pulled_in_or_left_empty_but_never_replaced(kind):
    x = blobs()
    for distance in (12, 1e3):
        options = explicit(x, kind, max_iter=5, tol=0)
        options["means_init"][0] = x.mean(axis=0) + distance * x.std(axis=0) * [1, 0, 0, 0, 0]
        assert_same_model(Ours(**options).fit(x), Theirs(**options).fit(x), 1e-5, PARAMETERS[:3])


@each_kind
@pytest.mark.parametrize("method", ["random", "random_from_data"])
def test_random_starts_follow_the_seed_through_n_init(kind, method):
    options = {"covariance_type": kind, "init_params": method, "n_init": 3, "random_state": 5}
    ours, theirs = (cls(4, **options, max_iter=8, tol=0).fit(blobs()) for cls in (Ours, Theirs))
    if (kind, method) == ("tied", "random_from_data"):  # the same means, but our own covariance
        assert ours.lower_bound_ > theirs.lower_bound_
    else:
        assert_same_model(ours, theirs, 1e-6)


@each_kind
@pytest.mark.parametrize("method", ["kmeans", "k-means++"])
def test_our_starts_are_as_good(speech, kind, method):
    x = vg.mfcc(*speech).astype(np.float64)
    options = {"covariance_type": kind, "init_params": method, "max_iter": 15}
    with threadpool_limits(1):
        ours, theirs = (
            [cls(6, **options, random_state=seed).fit(x).score(x) for seed in range(8)]
            for cls in (Ours, Theirs)
        )
    assert len(set(ours)) > 1
    assert np.mean(ours) > np.mean(theirs) - 0.15


def test_a_seed_repeats_and_n_init_keeps_the_best_start():
    x = blobs(count=9)
    for seed in (lambda: 0, lambda: False, lambda: np.random.RandomState(0)):
        models = [Ours(20, n_init=n, random_state=seed()).fit(x) for n in (1, 1, 2, 4, 16)]
        assert_same_model(models[0], models[1], 0)
        bounds = [model.lower_bound_ for model in models]
        assert bounds == sorted(bounds)
        assert bounds[0] < bounds[-1]


@each_kind
@pytest.mark.parametrize("missing", ["weights_init", "means_init", "precisions_init"])
def test_a_start_given_in_part(kind, missing):
    x = blobs()
    options = explicit(x, kind, init_params="random", random_state=0, max_iter=4, **{missing: None})
    assert_same_model(Ours(**options).fit(x), Theirs(**options).fit(x), 1e-7)


@each_kind
def test_warm_start_goes_on_where_it_stopped(kind):
    x = blobs()
    ours, theirs = (cls(**explicit(x, kind, warm_start=True, max_iter=1)) for cls in (Ours, Theirs))
    for _ in range(100):
        assert ours.fit(x).converged_ == theirs.fit(x).converged_
        if ours.converged_:
            break
    assert ours.converged_
    assert_same_model(ours, theirs, 1e-7)


@each_kind
def test_whole_weights_equal_repeated_rows(kind):
    x = blobs()
    counts = np.random.default_rng(0).integers(4, size=len(x))
    options, repeated = explicit(x, kind, max_iter=10, tol=0), np.repeat(x, counts, axis=0)
    ours, theirs = Ours(**options).fit(x, sample_weight=counts), Theirs(**options).fit(repeated)
    assert_same_model(ours, theirs, 1e-7)
    assert ours.score(x, sample_weight=counts) == pytest.approx(theirs.score(repeated))


@pytest.mark.parametrize("method", ["kmeans", "k-means++", "random", "random_from_data"])
def test_rows_of_no_weight_draw_no_component(method):
    x = np.vstack([blobs(), blobs() + 500])
    model = Ours(4, init_params=method, random_state=0)
    model.fit(x, sample_weight=np.arange(len(x)) < 900)
    assert np.abs(model.means_).max() < 20
    assert model.weights_.min() > 1e-3


@each_kind
def test_map_adaptation_follows_reynolds(kind):
    ubm, x = Ours(4, covariance_type=kind, random_state=0).fit(blobs()), blobs(200) + 0.5
    before, posteriors = pickle.dumps(ubm), Theirs.predict_proba(ubm, x)
    counts = posteriors.sum(axis=0)[:, None]
    speaker = ubm.adapt(x, relevance=10)
    means = (posteriors.T @ x + 10 * ubm.means_) / (counts + 10)
    np.testing.assert_allclose(speaker.means_, means, atol=1e-7)
    assert_same_model(speaker, ubm, 0, ["weights_", "covariances_"])
    everything = ubm.adapt(x, relevance=10, weights=True, variances=True)
    assert everything.score(x) > speaker.score(x) > ubm.score(x)
    np.testing.assert_allclose(everything.score_samples(x), Theirs.score_samples(everything, x))
    if kind == "diag":
        squares = (posteriors.T @ x**2 + 10 * (ubm.covariances_ + ubm.means_**2)) / (counts + 10)
        np.testing.assert_allclose(everything.covariances_, squares - means**2, atol=1e-7)
    assert pickle.dumps(ubm) == before


@each_kind
def test_scores_follow_attributes_that_are_assigned_or_changed_in_place(kind):
    x = blobs()
    theirs, ours = Theirs(4, covariance_type=kind, random_state=0).fit(x), Ours(4)
    ours.covariance_type = kind
    for name in PARAMETERS:
        setattr(ours, name, getattr(theirs, name))
    for name in ("means_", "precisions_cholesky_", "weights_"):
        getattr(theirs, name)[...] *= 0.9
        np.testing.assert_allclose(ours.score_samples(x), theirs.score_samples(x), rtol=1e-9)


def test_pipeline_grid_search_clone_and_workers():
    x = blobs(count=3, spacing=6)
    steps = make_pipeline(StandardScaler(), Ours(random_state=0))
    grid = {"gaussianmixture__n_components": [1, 3, 30]}
    search = GridSearchCV(steps, grid, cv=2).fit(x)
    assert search.best_params_ == {"gaussianmixture__n_components": 3}
    model = Ours(3, random_state=0)
    with joblib.parallel_config("multiprocessing"):
        copies = joblib.Parallel(2)(joblib.delayed(clone(model).fit)(x) for _ in range(2))
    for copy in copies:
        assert_same_model(copy, model.fit(x), 0)


def test_pickle_and_read_only_joblib_files(tmp_path):
    x = blobs()
    model = Ours(4, random_state=0).fit(x)
    scores = model.score_samples(x)
    joblib.dump(model, tmp_path / "model")
    for copy in (pickle.loads(pickle.dumps(model)), joblib.load(tmp_path / "model", "r")):
        np.testing.assert_array_equal(copy.score_samples(x), scores)


def test_the_thread_count_changes_nothing():
    x = blobs(40000)
    with vg.threads(1):
        alone = Ours(8, random_state=0, max_iter=3).fit(x)
    with vg.threads(3):
        assert_same_model(Ours(8, random_state=0, max_iter=3).fit(x), alone, 0)


@pytest.mark.parametrize("verbose", [1, 2])
def test_it_prints_and_warns_the_same(capsys, verbose):
    x, printed = blobs(), []
    for cls in (Ours, Theirs):
        with pytest.warns(ConvergenceWarning):
            cls(**explicit(x, "diag", max_iter=4, tol=0, verbose=verbose, verbose_interval=2)).fit(
                x
            )
        printed.append(re.sub(r"lapse [\d.]+s", "", capsys.readouterr().out))
    assert printed[0] == printed[1] != ""


@pytest.mark.parametrize(
    "options",
    [
        {"n_components": 0},
        {"n_components": 901},
        {"covariance_type": "round"},
        {"tol": -1},
        {"reg_covar": -1},
        {"max_iter": -1},
        {"n_init": 0},
        {"init_params": "best"},
        {"random_state": "seed"},
        {"warm_start": "no"},
        {"verbose": None},
        {"n_components": 2, "weights_init": [0.5, 0.6]},
        {"means_init": np.zeros((1, 4))},
        {"precisions_init": -np.eye(5)[None]},
        {"precisions_init": np.tril(np.ones((1, 5, 5))) + 5 * np.eye(5)},
        {"precisions_init": np.zeros((1, 5)), "covariance_type": "diag"},
    ],
    ids=lambda options: list(options)[-1],
)
def test_it_refuses_the_same_settings(options):
    with pytest.raises(ValueError):
        Theirs(**options).fit(blobs())
    with pytest.raises(vg.VoxgaussError):
        Ours(**options).fit(blobs())


@pytest.mark.parametrize(
    "mistake",
    [
        lambda cls: cls(0).fit(blobs()),
        lambda cls: cls(random_state=np.random).fit(blobs()),
        lambda cls: cls(5).fit(blobs(4)),
        lambda cls: cls().fit(blobs() * np.nan),
        lambda cls: cls().fit(blobs()).predict(abs(blobs()) * np.inf),
        lambda cls: cls().fit(blobs()).score(blobs(dims=2)),
        lambda cls: cls().score(blobs()),
    ],
)
def test_common_mistakes_get_the_same_message(mistake):
    with pytest.raises(ValueError) as theirs:
        mistake(Theirs)
    with pytest.raises(ValueError, match=re.escape(str(theirs.value))):
        mistake(Ours)


def test_a_failed_fit_leaves_it_unfitted():
    model = Ours()
    with pytest.raises(vg.VoxgaussError):
        model.fit(blobs() * np.nan)
    with pytest.raises(NotFittedError):
        check_is_fitted(model)


@pytest.mark.parametrize("scale", [1e-25, 1e25])
def test_parameters_that_float32_cannot_hold_are_an_error(scale):
    with pytest.raises(vg.VoxgaussError, match="scale the data"):
        Ours(2, covariance_type="diag", reg_covar=0).fit(np.float32(blobs() * scale))


def test_too_few_distinct_rows_give_a_warning():
    with pytest.warns(ConvergenceWarning, match="2 distinct clusters"):
        Ours(3).fit(np.repeat(np.eye(2), 10, axis=0))


def test_a_subclass_that_changes_a_step_gets_its_way():
    class EqualWeights(Ours):
        def _m_step(self, *arguments, **named):
            super()._m_step(*arguments, **named)
            self.weights_[:] = 0.25

    np.testing.assert_array_equal(EqualWeights(4).fit(blobs()).weights_, 0.25)


def test_data_frames_keep_their_column_names():
    table = pd.DataFrame(blobs(), columns=list("abcde"))
    model = Ours(4, random_state=0).fit(table)
    assert list(model.feature_names_in_) == list("abcde")
    assert model.bic(table) == Ours(4, random_state=0).fit(blobs()).bic(blobs())
    with pytest.raises(vg.VoxgaussError, match="feature names"):
        model.predict(table[list("edcba")])
    assert not hasattr(model.fit(blobs()), "feature_names_in_")


@pytest.mark.parametrize("spacing", [1, 10, 30, 300, 1e4])
def test_a_tied_covariance_keeps_its_digits_however_far_apart_the_clusters(spacing):
    x = blobs(spacing=spacing).astype(np.float32)
    ours = Ours(4, covariance_type="tied", random_state=0, max_iter=0, warm_start=True).fit(x)
    theirs = Theirs()
    vars(theirs).update(vars(ours.set_params(max_iter=5, tol=0)))
    assert_same_model(ours.fit(x), theirs.fit(x.astype(np.float64)), 1e-4)


@each_kind
def test_collapse_without_reg_covar_is_an_error(kind):
    with pytest.raises(vg.VoxgaussError, match="reg_covar"):
        Ours(2, covariance_type=kind, reg_covar=0).fit(np.repeat(np.eye(2), 10, axis=0))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_on_the_edge_of_singular_a_fit_either_scores_or_says_why_not(dtype):
    outcomes = set()
    for seed in range(150):
        x = (blobs(4, 7, seed=seed) * np.geomspace(3e3, 3e5, 150)[seed]).astype(dtype)
        try:
            model = Ours(random_state=0, max_iter=2).fit(x)
        except vg.VoxgaussError as error:
            outcomes.add("reg_covar" in str(error) and "refused")
        else:
            outcomes.add(np.isfinite(model.score(x)) and "scored")
    assert outcomes == {"refused", "scored"}


@pytest.mark.parametrize("method", ["fit", "score_samples", "predict", "predict_proba", "adapt"])
def test_bad_samples_are_refused(method):
    model, x = Ours(2, warm_start=True).fit(blobs()), blobs()
    for bad in (x[:, :4], x[:0], x[0], x * np.nan, np.where(x > 5, np.inf, x), x * 1e200):
        with pytest.raises(vg.VoxgaussError):
            getattr(pickle.loads(pickle.dumps(model)), method)(bad)
    if method != "fit":
        with pytest.raises(NotFittedError):
            getattr(Ours(), method)(x)


@pytest.mark.parametrize("method", ["kmeans", "k-means++", "random", "random_from_data"])
@each_kind
def test_one_nan_is_refused_from_any_start(kind, method):
    x = blobs(40000, 2)
    x[-1, 1] = np.nan
    with pytest.raises(vg.VoxgaussError, match="NaN"):
        Ours(2, covariance_type=kind, init_params=method, random_state=0).fit(x)


@each_kind
def test_gmm_converts_both_ways(kind):
    x = blobs()
    theirs = Theirs(4, covariance_type=kind, random_state=0).fit(x)
    gmm = vg.GMM.from_sklearn(theirs)
    np.testing.assert_allclose(gmm.log_likelihood(x), theirs.score_samples(x), rtol=1e-5)
    back = gmm.to_sklearn()
    assert type(back) is Theirs
    np.testing.assert_allclose(back.score_samples(x), theirs.score_samples(x))
    assert back.sample(5)[0].shape == (5, 5)
    assert back.set_params(warm_start=True).fit(x).score(x) >= theirs.score(x)
    with pytest.raises(vg.VoxgaussError, match="fitted"):
        vg.GMM.from_sklearn(Theirs())
