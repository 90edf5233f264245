"""Intervals and tests against published or hand-worked values, and the rate of false flags."""

import random
from datetime import date

import numpy as np
import pytest

from aspectra import Document
from aspectra.report.charts import percent
from aspectra.report.facets import Columns
from aspectra.report.findings import Change, Population, beyond_noise
from aspectra.report.ledger import Ledger
from aspectra.report.periods import divide
from aspectra.report.statistics import Share, chance_different, chance_higher, holm
from aspectra.results.records import Record


def test_wilson_interval():
    assert Share(5, 10).interval == pytest.approx((0.2366, 0.7634), abs=1e-4)
    assert Share(0, 10).interval == pytest.approx((0, 0.2775), abs=1e-4)


def test_fisher_on_the_lady_tasting_tea():
    assert chance_higher(Share(4, 4), Share(0, 4)) == pytest.approx(1 / 70)
    assert chance_higher(Share(3, 4), Share(1, 4)) == pytest.approx(17 / 70)
    assert chance_different(Share(1, 4), Share(3, 4)) == pytest.approx(34 / 70)


def test_holm_stops_at_the_first_failure():
    assert holm([0.04, 0.01, 0.03, 0.005], 0.05) == [False, True, False, True]


def test_a_share_is_never_rounded_to_none_or_all():
    assert list(map(percent, (0, 0.0004, 0.034, 0.5, 0.998, 1))) == [
        "0%",
        "<0.1%",
        "3.4%",
        "50%",
        ">99%",
        "100%",
    ]


def test_a_stray_date_gets_no_period():
    days = [date(2025, 1 + number % 12, 3).toordinal() for number in range(240)]
    periods = divide(np.array([*days, date(1970, 1, 1).toordinal(), 0]))
    assert (periods.unit, periods.labels[0], periods.labels[-1]) == ("month", "Jan 2025", "Dec 2025")
    assert periods.numbers[-3:].tolist() == [11, -1, -1]


@pytest.fixture(scope="module")
def population():
    """Row n is from month n // 200."""
    rng = random.Random(0)
    fields = (
        {"date": f"2025-{1 + row // 200:02}-01", "product": rng.choice("abcd"), "rating": rng.randint(1, 5)}
        for row in range(2400)
    )
    return Population(Ledger((Record(Document("x"), "", 1, "", own) for own in fields), Columns()))


def test_at_most_one_page_in_twenty_of_pure_noise_has_a_flag(population):
    rng = np.random.default_rng(0)

    def page():
        themes = (np.flatnonzero(rng.random(2400) < rate) for rate in (0.01, 0.03, 0.1, 0.3))
        return beyond_noise([list(population.trials(rows)) for rows in themes])

    assert sum(any(page()) for _ in range(200)) <= 10


@pytest.mark.parametrize(("months", "rises"), [((9, 10, 11), True), ((6, 7), False)])
def test_a_lasting_rise_is_flagged_and_a_spike_that_is_over_is_not(population, months, rises):
    rows = np.array([row for row in range(2400) if row % 200 < (80 if row // 200 in months else 10)])
    (findings,) = beyond_noise([list(population.trials(rows))])
    assert any(isinstance(f, Change) and f.rising and f.group is None for f in findings) is rises
