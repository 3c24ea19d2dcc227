"""The published systems' scores, against their equations and on real speech."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import norm

import voxgauss as vg


def joint(x, weights, means, variances):
    """ln(w_k N(x | k)), (n, K)."""
    return np.log(weights) + norm.logpdf(x[:, None], means, np.sqrt(variances)).sum(axis=2)


def density(*arguments):
    return logsumexp(joint(*arguments), axis=1).mean()


def leading(scatter, dims):
    vectors = np.linalg.svd(scatter)[0][:, :dims]
    return vectors @ vectors.T


def trial(voices, name, **settings):
    """Return a system, a speaker's model and frames, a test's frames, and the trial's score."""
    system = vg.train(name, voices.background, **settings)
    speech = system.features_of(next(iter(vg.read_corpus(voices.enroll).values())))
    test = system.features(list(vg.read_corpus(voices.test).values())[1][0])
    model = system.enroll(speech)
    utterances = [np.asarray(part, np.float64) for part in speech]
    return system, model, utterances, np.asarray(test, np.float64), system.score(model, test)[0, 0]


@pytest.mark.parametrize(("name", "dims"), [("p2d-clafic", 10), ("pca-gmm", 10), ("gmm", 20)])
def test_both_densities_are_taken_in_the_claimed_speakers_subspace(voices, name, dims):
    system, model, _, test, score = trial(voices, name)
    omega, own, world = model.arrays["basis"], vg.GMM.from_arrays(model.arrays), system.world
    variances = [np.diag(omega.T @ covariance @ omega) for covariance in world.covariances]
    expected = density(test @ omega, own.weights, own.means, own.covariances) - density(
        test @ omega, world.weights, world.means @ omega, variances
    )
    assert own.means.shape == (20, dims)
    assert score == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("mean", ["pooled", "matrix"])
def test_the_subspace_is_that_of_equation_1(voices, mean):
    _, model, utterances, _, _ = trial(voices, "p2d-clafic", mean=mean, dims=6)
    if mean == "matrix":
        utterances = [x[: min(map(len, utterances))] for x in utterances]
    centre = np.mean(utterances, 0) if mean == "matrix" else np.vstack(utterances).mean(axis=0)
    phi = sum((x - centre).T @ (x - centre) for x in utterances) / len(utterances)
    omega = model.arrays["basis"]
    np.testing.assert_allclose(omega @ omega.T, leading(phi, 6), atol=1e-8)


@pytest.mark.parametrize(("name", "centred"), [("clafic", False), ("2d-clafic", True)])
def test_clafic_scores_the_share_of_energy_inside(voices, name, centred):
    _, _, utterances, test, score = trial(voices, name)
    x = np.vstack(utterances)
    x -= centred * x.mean(axis=0)
    assert score == pytest.approx(np.sum((test @ leading(x.T @ x, 10)) ** 2) / np.sum(test**2))


@pytest.mark.parametrize(("top", "tolerance"), [(None, 1e-4), (10, 2e-2)])
def test_gmm_ubm_is_map_and_the_likelihood_ratio(voices, top, tolerance):
    system, _, utterances, test, score = trial(
        voices, "gmm-ubm", components=32, relevance=16, top=top
    )
    weights, means, variances = system.ubm.weights, system.ubm.means, system.ubm.covariances
    x = np.vstack(utterances)
    shares = softmax(joint(x, weights, means, variances), axis=1)
    adapted = (shares.T @ x + 16 * means) / (shares.sum(axis=0)[:, None] + 16)
    expected = density(test, weights, adapted, variances) - density(test, weights, means, variances)
    assert score == pytest.approx(expected, abs=tolerance)


@pytest.mark.parametrize("kind", ["z", "t", "s", "as"])
def test_a_system_normalises_as_the_plain_functions_do(voices, kind):
    system, model, _, test, score = trial(voices, "gmm-ubm", components=8, norm=kind, cohort_top=9)
    cohort = [{"moments": moments} for moments in system.arrays["cohort.moments"]]
    impostors = np.split(system.arrays["impostor_frames"], system.arrays["impostor_ends"][:-1])
    raw = system.raw_scores([model.arrays], [test])
    of_model = system.raw_scores([model.arrays], impostors)
    of_test = system.raw_scores(cohort, [test])
    expected = {
        "z": vg.z_norm(raw, of_model),
        "t": vg.t_norm(raw, of_test),
        "s": vg.s_norm(raw, of_model, of_test),
        "as": vg.as_norm(raw, of_model, of_test, 9),
    }
    assert score == pytest.approx(expected[kind][0, 0], abs=1e-3)


@pytest.mark.parametrize(("dims", "target"), [(10, 0.085), (20, 0.067)])
def test_probabilistic_2d_clafic_on_real_speech(shared, dims, target):
    speech = shared / "speech"
    system = vg.train("p2d-clafic", speech / "background", dims=dims)
    assert vg.evaluate(system, speech / "ocean138/enroll", speech / "ocean138/test").eer <= target


def test_gmm_ubm_errs_no_more_than_librosa_with_scikit_learn(shared):
    speech = shared / "speech"
    system = vg.train("gmm-ubm", speech / "background")
    for corpus, anchor in {"ocean138": 0.0308, "libri20": 0.0447}.items():
        assert (
            vg.evaluate(system, speech / corpus / "enroll", speech / corpus / "test").eer <= anchor
        )
