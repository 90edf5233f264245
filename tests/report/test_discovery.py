"""Issues among made-up complaints, whose right groups are plain to a reader."""

import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from aspectra.model.vectors import unit
from aspectra.report import discovery
from aspectra.report.clustering import linked, members, ward
from aspectra.report.discovery import group_terms
from aspectra.report.facets import Columns
from aspectra.report.opposites import parted
from aspectra.report.phrases import Point, clearness, wordings
from aspectra.report.reviews import collect
from aspectra.report.space import Space
from aspectra.results.reading import read_results
from aspectra.types import Kind, Mention, Sentiment, Span

LATE = [
    *("the delivery was late", "delivery was two hours late", "my order arrived late", "late delivery again"),
    *("delivery is always late", "the delivery was delayed", "die Lieferung kam zu spät"),
]
CRASH = [
    *("the app keeps crashing", "app crashes on launch", "it crashes all the time", "app keeps crashing"),
    *("constant crashes", "l'appli plante sans cesse"),
]
REFUND = [
    "they refused my refund",
    "no refund was given",
    "still no refund",
    "never got my refund",
    "no refund",
]
RUDE = ["support was rude", "rude support agent", "the support staff were very rude", "support is so rude"]
UNREACHABLE = ["support never replies", "no reply from support", "support does not respond to emails"]
VERDICTS = ["worst app ever", "terrible", "never again"]
ALL = LATE + CRASH + REFUND + RUDE + VERDICTS


def discover(points, *arguments, **options):
    return discovery.discover(Space(points), *arguments, **options)


def point(review, clause, text=None):
    text = text or clause
    span = Span.of(text, text.index(clause), text.index(clause) + len(clause))
    return Point(review, Mention(None, span, None, Sentiment.NEGATIVE, quote=span), text)


def points_of(clauses):
    return [point(at, clause) for at, clause in enumerate(clauses)]


def groups(clauses, *arguments, **options):
    found = discover(points_of(clauses), *arguments, **options)
    return {issue.name: {clauses[at] for at in issue.members} for issue in found.issues}


def test_points_that_say_the_same_are_one_issue_and_verdicts_are_none():
    found = discover(points_of(ALL))
    assert [[ALL[at] for at in issue.members] for issue in found.issues] == [LATE, CRASH, REFUND, RUDE]
    assert [ALL[at] for at in found.verdicts] == VERDICTS


def test_a_name_is_a_phrase_of_the_reviews_in_their_main_language():
    names = list(groups(ALL))
    assert all(any(name.lower() in clause for clause in ALL) for name in names)
    assert "late" in names[0].lower()
    assert "crash" in names[1].lower()
    assert discovery.discover(Space(points_of(ALL), "de")).issues[0].name == "Die Lieferung kam zu spät"


def test_a_name_keeps_a_negation_that_lies_outside_the_terms():
    points = points_of(["no refund given", "still no refund given", "never was a refund given"])
    terms = [Span.of(p.text, p.text.index("refund"), len(p.text)) for p in points]
    points = [replace(p, mention=replace(p.mention, opinion=s)) for p, s in zip(points, terms, strict=True)]
    assert discover(points).issues[0].name == "No refund given"


def test_a_name_does_not_shout():
    assert list(groups(["the GPS is VERY INACCURATE"] * 2)) == ["GPS is very inaccurate"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            ["runs large", "it runs too large", "size runs big", "runs very large", "not small enough"],
            ["runs small", "it runs too small", "size runs small", "runs very small", "not large enough"],
        ),
        (["裤子太长了", "裤子有点长", "裤子太长"], ["裤子太短了", "裤子有点短", "裤子太短"]),
        (["Zimmer zu heiß", "das Zimmer war heiß"] * 2, ["Zimmer zu kalt", "das Zimmer war kalt"] * 2),
    ],
)
def test_the_two_ends_of_a_scale_are_two_issues(one, other):
    space, count = Space(points_of(one + other)), len(one)
    halves = parted(space.points, space.rows, np.arange(2 * count))
    assert [space.places(half) for half in halves] == [[*range(count)], [*range(count, 2 * count)]]


def test_a_report_does_not_file_too_small_under_too_large():
    small, large = (
        [f"{subject} runs {degree}{size}" for subject in ("it", "size", "this") for degree in ("", "very ")]
        for size in ("small", "large")
    )
    found = groups(ALL + small + large).values()
    assert set(small) in found and set(large) in found


def test_one_stray_opposite_parts_no_issue():
    space = Space(points_of(["long wait"] * 9 + ["short of staff"]))
    assert len(parted(space.points, space.rows, np.arange(10))) == 1


def test_a_requests_name_does_not_stop_before_what_is_wanted():
    text = "please make the waiting time shorter"
    aspect, opinion = Span.of(text, 16, 28), Span.of(text, 0, 11)
    mention = Mention(aspect, opinion, None, Sentiment.NEUTRAL, kind=Kind.REQUEST, quote=Span.of(text, 0, 36))
    assert wordings(Point(0, mention, text)) == {"Please make the waiting time shorter"}


@pytest.mark.parametrize(
    ("clear", "garbled"),
    [
        ("Top is scratchy, stiff", "Top is scratchy,, stiff"),
        ("Hard to work very well", "Hard to work very hard"),
    ],
)
def test_a_garbled_phrase_makes_a_worse_name(clear, garbled):
    assert np.subtract(*clearness([clear, garbled], [])) > 0.1


def test_examples_hold_nothing_personal():
    clauses = [*REFUND, "no refund for order 88213", "no refund sent to ann@example.com"]
    (issue,) = discover(points_of(clauses)).issues
    assert len(issue.members) == 7
    assert not any(sign in example for example in issue.examples for sign in "8@")


def test_the_order_of_rows_makes_no_difference():
    shuffled = random.Random(0).sample(ALL, len(ALL))
    assert list(groups(shuffled).items()) == list(groups(ALL).items())
    examples = [[issue.examples for issue in discover(points_of(own)).issues] for own in (shuffled, ALL)]
    assert examples[0] == examples[1]


@pytest.mark.parametrize("brand", ["Lemon", "Happy Garden"])
def test_a_brand_holds_nothing_together(brand):
    clauses = [*(f"{clause} with {brand}" for clause in ALL[::2]), *ALL[1::2]]
    assert [len(own) for own in groups(clauses).values()] == [7, 6, 5, 4]


def test_a_subject_with_a_capital_is_no_brand():
    faults = [
        f"the {name} {fault}" for name in ("Bluetooth", "Wifi") for fault in ("is bad", "is poor", "fails")
    ]
    found = discover(points_of(ALL + faults))
    assert {at for issue in found.issues for at in issue.members} >= set(range(len(ALL), len(ALL + faults)))


def test_a_file_with_one_issue_keeps_it_whole():
    assert list(groups(LATE * 40).values()) == [set(LATE)]


def test_one_review_makes_no_issue():
    assert discover([point(0, clause, ". ".join(LATE)) for clause in LATE]).issues == []


def test_a_mention_that_was_stored_without_a_quote_gets_its_clause(saved):
    path = saved([("Lundi, ma soupe bad sel. Mr. Li was good company.", {"language": "fr"})])
    [review] = collect(read_results(path), Columns(), mask=True).reviews
    assert [m.quote.text for m in review.mentions] == ["ma soupe bad sel", "Mr. Li was good company"]


@pytest.mark.parametrize("clauses", [[], ["👎"], ["👎", "👎", "?"], VERDICTS])
def test_nothing_to_group(clauses):
    assert groups(clauses) == {}
    assert groups(clauses, {"Late": ["late delivery"], "?": []}) == {"Late": set(), "?": set()}


def test_examples_find_their_issue_again_under_any_name():
    first = discover(points_of(ALL)).issues[0]
    later = ["parcel came a day late", "delivery delayed again", *CRASH, *REFUND]
    found = discover(points_of(later), {"Refund team, ticket A": first.examples})
    assert [(i.members, i.pinned) for i in found.issues if i.name.startswith("Refund team")] == [
        ([0, 1], True)
    ]
    assert [len(issue.members) for issue in found.issues if not issue.pinned] == [6, 5]


def test_a_pinned_issue_leaves_the_rest_of_its_subject():
    found = groups(ALL + UNREACHABLE, {"Silence": ["nobody from support answers", "cannot reach support"]})
    assert found["Silence"] == set(UNREACHABLE)
    assert set(RUDE) in found.values()


def test_a_merged_issue_takes_both_its_parts():
    assert groups(ALL, {"Both": [*LATE[:2], *REFUND[:2]]}, only_pinned=True) == {"Both": {*LATE, *REFUND}}


def test_a_described_issue_does_not_drift_into_the_verdicts():
    """Two points lie between the description and the verdicts, and draw it their way."""
    space = Space(points_of(["terrible"] * 12))
    described, verdict = np.eye(space.rows.shape[1], dtype=np.float32)[[1, 0]]
    space.rows[:2], space.rows[2:] = unit(described + 2 * verdict), verdict
    space.embed = lambda phrases: np.array([described] * len(phrases))
    (issue,) = discovery.discover(space, {"Too much plastic": []}).issues
    assert issue.members == space.places(np.arange(2))


def test_requests_are_grouped_by_what_is_wished_for_and_not_by_how():
    def request(review, wish, thing):
        whole = point(review, f"{wish} a {thing}")
        aspect, opinion = (
            Span.of(whole.text, len(wish) + 3, len(whole.text)),
            Span.of(whole.text, 0, len(wish)),
        )
        return replace(
            whole, mention=replace(whole.mention, aspect=aspect, opinion=opinion, kind=Kind.REQUEST)
        )

    wishes = product(
        ["headrest", "rain cover"], ["Please add", "Please offer", "I wish it had", "Would love"]
    )
    found = discover([request(at, wish, thing) for at, (thing, wish) in enumerate(wishes)])
    assert sorted(issue.members for issue in found.issues) == [[0, 1, 2, 3], [4, 5, 6, 7]]


def test_terms_for_one_subject_go_under_the_commonest():
    counts = {
        "price": 50,
        "driver": 40,
        "seat": 30,
        "leg room": 9,
        "fare": 8,
        "Preis": 3,
        "价格": 2,
        "food": 2,
    }
    merged = {term: head for term, head in group_terms(counts).items() if term != head}
    assert merged == {"fare": "price", "Preis": "price", "价格": "price"}
    assert group_terms({}) == {}
    assert group_terms({"👍": 2, "?": 1}) == {"👍": "👍", "?": "?"}


@given(st.integers(0, 1000), st.floats(-0.2, 0.9))
def test_average_linkage_agrees_with_scipy(seed, floor):
    rows = unit(np.random.default_rng(seed).normal(size=(30, 4)).astype(np.float32))
    theirs = fcluster(linkage(rows[[*range(30), 0, 0]], "average", "cosine"), 1 - floor, "distance")[:30]
    ours = linked(rows, floor, [3] + [1] * 29)
    assert sorted(map(tuple, members(ours))) == sorted(map(tuple, members(theirs)))


@given(st.integers(0, 1000), st.integers(1, 35))
def test_wards_method_agrees_with_scipy(seed, count):
    rows = unit(np.random.default_rng(seed).normal(size=(30, 4)).astype(np.float32))
    theirs = fcluster(linkage(rows, "ward"), count, "maxclust")
    assert sorted(map(tuple, members(ward(rows, count, -2, 2)))) == sorted(map(tuple, members(theirs)))


def test_wards_method_joins_no_unrelated_groups():
    assert ward(np.eye(3, dtype=np.float32)[[0, 1, 0, 2, 1]], 1, 0.1, 2).tolist() == [0, 1, 0, 3, 1]


def test_wards_method_always_joins_groups_that_are_alike():
    assert ward(np.eye(3, dtype=np.float32)[[0, 1, 0]], 3, 0.1, 0.9).tolist() == [0, 1, 0]
