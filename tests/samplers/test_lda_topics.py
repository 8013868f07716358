"""What is read off a fit: θ, φ, top words, perplexity, new texts, and matches between runs."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from course_lib.data import Corpus
from course_lib.samplers import diagnostics, lda
from tests.exact import within_error
from tests.samplers.lda_corpora import CASES, TINY, corpus_from

BARS = np.vstack([np.eye(5).repeat(5, axis=1), np.tile(np.eye(5), 5)]) / 5


@pytest.fixture(scope="module")
def bars():
    training, held_out = corpus_from(BARS, 500, 100, 0.3, rng=0).split(0.1, rng=0)
    return lda.fit(training, 10, 300, 0.3, 0.1, rng=0), held_out


def test_theta_and_phi_average_to_the_exact_posterior_means():
    case = CASES["asymmetric"]
    model = lda.fit(TINY, 2, 10_000, case["alpha"], case["beta"], keep=range(50, 10_000, 8), rng=0)
    states = [model.after(s) for s in model.kept]
    for name in ("theta", "phi"):
        draws = np.array([getattr(state, name).to_numpy().ravel() for state in states])
        exact = np.ravel(case[f"posterior_mean_{name}"])
        assert within_error(draws.mean(axis=0), exact, diagnostics.mcse(draws[None]))


def test_planted_topics_are_found(bars):
    model, _ = bars
    matches = lda.match_topics(pd.DataFrame(BARS, columns=model.phi.columns), model.phi)
    assert matches["overlap"].min() > 0.85
    for bar, topic in matches["match"].items():
        assert set(model.top_words(5).loc[topic]) == set(model.phi.columns[BARS[bar] > 0])


def test_perplexity_averages_probabilities_over_draws(bars):
    model, held_out = bars
    d, v = lda.token_documents(held_out), held_out.words
    states = [model.after(s) for s in model.kept]
    p = np.array([(state.theta @ state.phi).to_numpy()[d, v] for state in states])
    assert_allclose(model.perplexity(held_out), np.exp(-np.log(p.mean(axis=0)).mean()))
    assert_allclose(states[-1].perplexity(held_out), np.exp(-np.log(p[-1]).mean()))
    assert model.perplexity(model.corpus) < model.perplexity(held_out) < 25
    assert model.perplexity(held_out) < states[-1].perplexity(held_out)


def test_a_trade_of_topic_numbers_during_the_run_changes_no_result(bars):
    model, held_out = bars
    draws = model.draws.copy()
    draws[:5] = (draws[:5] + 1) % 10
    switched = replace(model, draws=draws)
    assert_allclose(switched.perplexity(held_out), model.perplexity(held_out))
    assert switched.phi.equals(model.phi) and switched.theta.equals(model.theta)


def test_early_snapshots_stay_out_of_the_perplexity(bars):
    model, held_out = bars
    late, both = (lda.fit(model.corpus, 10, 20, keep=keep, rng=0) for keep in ([15], [0, 1, 2, 15]))
    assert both.perplexity(held_out) == late.perplexity(held_out)
    assert both.after(0).perplexity(held_out) > 24
    assert len(both.after(2).log_joint) == 2
    with pytest.raises(ValueError, match=r"Sweep 7 was not kept.*keep=\[7\]"):
        both.after(7)


def test_one_topic_is_the_smoothed_unigram():
    model = lda.fit(TINY, 1, 3, beta=[0.1, 0.2, 0.5, 0.8], rng=0)
    assert_allclose(model.phi, [np.array([3.1, 1.2, 2.5, 3.8]) / 10.6])
    assert_allclose(model.theta, 1)
    assert model.top_words(99).loc[0].tolist() == ["d", "a", "c", "b"]


@pytest.mark.parametrize(("k", "beta"), [(1, 0.01), (3, 1e12)])
def test_uniform_topics_over_25_words_have_perplexity_25(k, beta):
    corpus = Corpus.from_tokens([[f"w{v}" for v in range(25)]] * 4)
    assert_allclose(lda.fit(corpus, k, 5, beta=beta, rng=0).perplexity(corpus), 25, rtol=1e-10)


def test_empty_documents_keep_their_row_and_label():
    texts = pd.Series(["cat dog", "", "the of", "dog fish"], index=list("wxyz"))
    theta = lda.fit(Corpus.from_texts(texts), 2, 10, alpha=[1, 3], rng=0).theta
    assert theta.index.tolist() == list("wxyz")
    assert_allclose(theta.loc[["x", "y"]], [[0.25, 0.75]] * 2)


def test_words_are_shown_as_typed():
    model = lda.fit(Corpus.from_tokens([["<script>", "물"]]), 5, 2, rng=0)
    assert "&lt;script&gt;" in model._repr_html_() and "물" in model._repr_html_()
    assert repr(model).startswith("LDA with K = 5 after sweep 2, on 2 tokens.")


def test_no_listing_holds_a_word_of_which_the_topic_has_no_token():
    model = lda.fit(TINY, 4, 1, beta=[0.1, 0.1, 50, 0.1], rng=0)  # the prior alone puts c first
    model = replace(model, draws=np.array([[0, 0, 0, 1, 1, 1, 1, 0, 2]]))  # aabc cdd ad
    assert model.top_words(2).to_numpy().tolist() == [["a", "b"], ["c", "d"], ["d", ""], ["", ""]]
    assert model.names() == ["a, b", "c, d", "d", "(empty)"]
    assert model.summary()["top words"].tolist() == model.names()
    assert_allclose(model.summary()["proportion"], [4 / 9, 4 / 9, 1 / 9, 0])


def exact_theta(model, tokens):
    """E[θ | tokens, φ], summed over every assignment of the tokens."""
    phi, total, mean = model.phi[tokens].to_numpy(), 0, 0
    for z in product(range(model.k), repeat=len(tokens)):
        a = np.bincount(z, minlength=model.k) + model.alpha
        weight = np.exp(lda.log_b(a)) * phi[z, range(len(tokens))].prod()
        total, mean = total + weight, mean + weight * a / a.sum()
    return mean / total


@pytest.mark.parametrize("tokens", ["b", "ad", "aacdb"])
def test_transform_gives_the_exact_posterior_mean(tokens):
    model = lda.fit(TINY, 3, 20, [0.2, 0.5, 1.5], [0.1, 0.2, 0.5, 0.8], rng=0)
    theta = model.transform([list(tokens)] * 400, rng=0)  # each row is a chain of its own
    exact = exact_theta(model, list(tokens))
    assert within_error(theta.mean(), exact, theta.sem())
    wrong = replace(model, alpha=np.full(3, 0.2))  # α_0 for every topic
    assert not within_error(theta.mean(), exact_theta(wrong, list(tokens)), theta.sem())


def test_transform_finds_the_planted_topic_of_a_new_document(bars):
    model, _ = bars
    planted = pd.DataFrame(BARS, columns=model.phi.columns)
    theta = model.transform([list(planted.columns[bar > 0]) * 10 for bar in BARS], rng=0)
    assert theta.idxmax(axis=1).tolist() == lda.match_topics(planted, model.phi)["match"].tolist()
    assert theta.max(axis=1).min() > 0.8


def test_new_texts_are_tokenised_as_the_corpus_was_and_keep_their_labels():
    corpus = Corpus.from_texts(["cat+dog", "dog+fish"], tokenizer=lambda text: text.split("+"))
    model = lda.fit(corpus, 2, 10, rng=0)
    phi = model.phi.copy()
    theta = model.transform(pd.Series(["cat+zebra+fish", "dog"], index=["x", "x"]), rng=1)
    assert theta.index.tolist() == ["x", "x"] and theta.columns.equals(model.theta.columns)
    assert_allclose(theta, model.transform([["cat", "fish"], ["dog"]], rng=1))
    assert_allclose(theta.sum(axis=1), 1)
    assert model.phi.equals(phi) and model.transform([]).shape == (0, 2)


def test_a_text_with_no_known_word_gets_the_prior_mean_and_is_named():
    model = lda.fit(Corpus.from_texts(["cat dog", "dog fish"]), 2, 10, alpha=[1, 3], rng=0)
    texts = pd.Series(["cat", "zebra", "", None], index=list("wxyz"))
    with pytest.warns(UserWarning, match="no word in 3 of the 4 texts, such as text x"):
        theta = model.transform(texts, rng=0)
    assert_allclose(theta.loc["x":], [[0.25, 0.75]] * 3)


@pytest.mark.parametrize(
    ("texts", "message"),
    [("a b", "one entry per document"), (["a b"], "lists of tokens"), (TINY, "not a Corpus")],
)
def test_transform_refuses_what_it_cannot_tokenise(texts, message):
    with pytest.raises(TypeError, match=message):
        lda.fit(TINY, 2, 2, rng=0).transform(texts)


def test_perplexity_refuses_a_corpus_that_is_not_the_other_part():
    model = lda.fit(TINY, 2, 2, rng=0)
    for other in (Corpus.from_tokens([["a"], ["b"], ["e"]]), Corpus.from_tokens([[*"abcd"]]), "a"):
        with pytest.raises(ValueError, match=r"corpus.split\(\)"):
            model.perplexity(other)


def test_topics_are_matched_by_word_and_for_the_best_total():
    phi = pd.DataFrame([[0.5, 0.5, 0], [0.8, 0, 0.2]], ["p", "q"], ["a", "b", "c"])
    other = pd.DataFrame([[1, 0, 0], [0, 0.3, 0.7], [0.5, 0.5, 0]], columns=["d", "b", "a"])
    matches = lda.match_topics(phi, other)  # p's best partner is 1, but q needs it more
    assert matches["match"].to_dict() == {"p": 2, "q": 1}
    assert_allclose(matches["overlap"], [0.5, 0.7])
    closest = lda.match_topics(phi, other, one_to_one=False)
    assert closest["match"].to_dict() == {"p": 1, "q": 1}
    assert_allclose(closest["overlap"], [0.8, 0.7])
    with pytest.raises(ValueError, match="no word in common"):
        lda.match_topics(phi, other.to_numpy())
    with pytest.raises(ValueError, match="sum to 1"):
        lda.match_topics(phi, 2 * other)
