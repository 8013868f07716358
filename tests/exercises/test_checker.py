import numpy as np
import pytest

from course_lib.exercises import check, checker, probes


def test_an_exception_points_to_the_line():
    def answer(z, log_p, sigma, rng):
        step = rng.normal()
        return step / 0

    verdict = check("4.2", answer)
    assert "ZeroDivisionError" in verdict.message
    assert verdict.evidence.endswith("return step / 0")


def test_a_missing_return_is_not_taken_for_no_attempt():
    def answer(z, log_p, sigma, rng):
        z += rng.normal()

    verdict = check("4.2", answer)
    assert "`return` missing" in verdict.message and verdict.evidence.endswith("z += rng.normal()")


def test_a_wrong_signature_and_a_wrong_form_are_explained():
    assert "(z, log_p, sigma, rng)" in check("4.2", lambda z: z).evidence
    assert "wrong form" in check("4.2", lambda z, *_: (z, True)).message
    assert (
        "single value, and yours is an array of shape (2,)"
        in check("4.6", lambda x: x.mean(axis=1)).evidence
    )
    assert "no brackets" in check("4.2", 0.3).message


def test_an_unknown_mistake_gets_expected_beside_got():
    fixed = check("4.6", lambda draws: 1.0)
    assert (
        fixed.status == "wrong"
        and "expected = " in fixed.evidence
        and fixed.evidence.endswith("got = 1")
    )
    random = check("4.2", lambda z, log_p, sigma, rng: z + rng.uniform())
    assert random.status == "wrong" and "expected" in random.evidence and random.picture is not None


def test_an_answer_cannot_spoil_the_next_check():
    def vandal(draws):
        draws[:] = 0
        return 1

    check("4.6", vandal)
    assert check("4.6", lambda x: np.sqrt(1 + x.mean(1).var(ddof=1) / x.var(1, ddof=1).mean()))


def test_an_endless_loop_is_stopped(monkeypatch):
    def answer(*_):
        while True:
            pass

    monkeypatch.setattr(checker, "PATIENCE_S", 0.1)
    assert "run for ever" in check("4.2", answer).message


def test_a_students_text_stays_text():
    def answer(*_):
        raise ValueError("<script>")

    assert "<script>" not in check("4.2", answer).html()


def test_an_unknown_number_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"4\.1, 4\.2"):
        check("4.99", 1)


def test_false_alarms_stay_below_the_stated_rate(monkeypatch):
    """At a rate high enough to measure, since the bound is the same at any rate."""
    monkeypatch.setattr(probes, "FALSE_ALARM", 0.05)
    law = {"a": 0.6, "b": 0.399, "c": 0.001}
    probe = probes.Frequencies("", lambda *_: [], lambda: law)
    counts = np.random.default_rng(0).multinomial(2000, list(law.values()), size=1000)
    passed = [
        probe.passes(probes.Counter(dict(zip(law, row, strict=True))), None) for row in counts
    ]
    assert 0.95 <= np.mean(passed) < 1
