"""Real layouts with made-up rows are read with no flags."""

import json
from datetime import date
from pathlib import Path

import numpy as np
import pytest

from aspectra import InputError
from aspectra.inputs.names import meaning_of
from aspectra.inputs.reviews import Reviews
from aspectra.inputs.rows import ReadOptions
from aspectra.report.facets import Columns, FacetReader

EXPORTS = Path(__file__).parent / "exports"
MENUS = "The menus are confusing and the sync is slow."
SOUP = "The soup was cold and the waiter was rude."
SHOWER = " The shower was weak and the carpet was dirty \n The staff were friendly and helpful "
PROSE = "The tea was hot and the scones were far too dry"


def read(*paths, **options):
    return list(Reviews(list(map(str, paths)), ReadOptions(), **options))


def facets(reviews, **columns):
    reader = FacetReader(Columns(**columns))
    for review in reviews:
        reader.add(review.source, review.fields)
    return reader.finish()


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="a.csv"):
        (tmp_path / name).write_text(content, encoding="utf-8")
        return tmp_path / name

    return saved


@pytest.mark.parametrize(
    ("name", "count", "text", "identifier", "day", "rating", "product"),
    [
        ("amazon.json", 6, f"Flimsy case\n{MENUS}", None, "01-14", 2, "B000000000"),
        ("appstore-rss.json", 6, f"My view\n{MENUS}", "900", "01-14", 2, None),
        ("booking-two-text-columns.csv", 6, SHOWER, None, "01-14", 6.3, "Hotel Alder"),
        (
            "glassdoor-pros-cons.csv",
            5,
            "Decent place\nfriendly colleagues and good training\nLong hours",
            None,
            "03-14",
            4,
            None,
        ),
        ("google-business-profile.json", 6, SOUP, None, "01-14", 1, None),
        ("google-forms.csv", 6, MENUS, None, "01-14", 2, None),
        ("google-maps-takeout.json", 6, SOUP, None, "01-14", 1, "Cafe Alder"),
        (
            "judgeme-title-and-body.csv",
            6,
            "Terrible zip\nI bought it in March and wore it twice.",
            None,
            "01-14",
            1,
            "rain-jacket",
        ),
        ("play-console.csv", 6, MENUS, None, "01-14", 2, None),
        ("qualtrics-three-headers.csv", 6, SOUP, "R_made0", "01-14", 1, None),
        ("steam.json", 4, "The combat is clumsy and the camera is awful.", None, "02-19", 0, "100"),
        ("surveymonkey-short.csv", 6, SOUP, "1000", "01-14", 1, None),
        ("surveymonkey-two-headers.xlsx", 6, SOUP, "1000", "01-14", None, "North"),
    ],
)
def test_an_export_needs_no_flags(name, count, text, identifier, day, rating, product):
    reviews = read(EXPORTS / name)
    assert (len(reviews), reviews[0].text, reviews[0].id) == (count, text, identifier)
    assert not any(review.warning or review.error for review in reviews)
    found = facets(reviews)
    assert found.days.all() and str(date.fromordinal(found.days[0])) == f"2025-{day}"
    assert (None if np.isnan(found.ratings).any() else found.ratings[0]) == rating
    assert (found.group_names[found.groups[0]] if found.group_names else None) == product


@pytest.mark.parametrize("name", ["Q2", "Tell us if the food was poor or the service was slow."])
def test_a_question_goes_by_its_code_or_its_words(name):
    assert read(EXPORTS / "qualtrics-three-headers.csv", text_columns=[name])[0].text == SOUP


def test_choices_under_one_question_each_have_a_column():
    assert read(EXPORTS / "surveymonkey-two-headers.xlsx")[0].fields["What did you have?: Cake"] == "Cake"


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (f"feedback,verified_reviews\n1,{PROSE}", PROSE),
        (f"Review Body,Review Title,Owner Response\n{PROSE},Dry,We are so sorry to hear it", f"Dry\n{PROSE}"),
        (f"Nr,Ort,Freitextfeld\n1,Bad Homburg,{PROSE}", PROSE),
        (f"review_person,review_text,review_text_con\nHead of tea in Leeds,{PROSE},Pay", f"{PROSE}\nPay"),
        (f"review,comment\n{PROSE},Thanks for your review of our tea", PROSE),
        (f"Плюсы,Минусы\n{PROSE},Нет", f"{PROSE}\nНет"),
        (f"nps,reason\n3,{PROSE}", PROSE),
        (f"id,response\n3,{PROSE}", PROSE),
        (f"text,text_translated,clean_text\n{PROSE},Der Tee war sehr heiß,tea hot scones dry", PROSE),
        (f"review,product_description\n{PROSE},A pot of tea that is served with two scones", PROSE),
        (f"job_title,Vorteile,Nachteile\nHead of tea,Team,{PROSE}", f"Team\n{PROSE}"),
        (
            f"What is your name?,Did you like it?,Why?,What could we improve?\nAnn Lee,Yes,{PROSE},Price",
            f"{PROSE}\nPrice",
        ),
        ("Текст отзыва,Плюсы\nКрышка протекает.,Цена", "Крышка протекает.\nЦена"),
        ("Texte de l'avis,Avantages\nLe couvercle fuit.,Prix", "Le couvercle fuit.\nPrix"),
        (f"Score,Reason,Suggestions\n3,{PROSE},Price", f"{PROSE}\nPrice"),
        ("Vorteile,Sonstiges\nPreis,Der Deckel ist undicht.", "Preis\nDer Deckel ist undicht."),
        (f"Comment,Reason\n{PROSE},It was not solved\n" + "Cold tea,It was not solved\n" * 5, PROSE),
        ("Sugerencias,Observaciones\nPrecio,La sopa llegó fría.", "Precio\nLa sopa llegó fría."),
        ("NPS,Why?\n3,Price\n9,Support", "Price"),
        (f"Review Content,Comment Content\n{PROSE},Thanks so much for sharing this with us", PROSE),
        ("id,comment,likes\n1,Good,3", "Good"),
        ("id,product,text\n1,Big blue kettle,", ""),
        ("号,内容\n1,茶很好喝但是杯子太小", "茶很好喝但是杯子太小"),
        ("id,product\n1,Big blue kettle", None),
        ("id,stars\n1,5", None),
    ],
)
def test_the_text_is_what_people_wrote(saved, content, text):
    if text is None:
        with pytest.raises(InputError, match="--text-column"):
            read(saved(content))
    else:
        assert read(saved(content))[0].text == text


@pytest.mark.parametrize(
    ("titles", "asins", "is_review"),
    [
        (["Perfect Fit Jeans", "Great Value Kettle"] * 3, None, False),
        (["It Was Always You", "My Long Way Home", "Salt and Stone"], None, False),
        (["Rain jacket", "Wool hat"] * 2, None, False),
        (["Steel Kettle 1.7L", "Oak Desk Chair", "Linen Table Cloth"], None, False),
        (["Nice mug", "Best pot", "Nice mug"], "ABA", False),
        (["Flimsy Handle", "Slow Delivery", "Loose Lid"], "ABA", True),
        (["Flimsy handle", "Slow delivery", "Loose lid"], None, True),
        (["Great", "Great", "Bad", "Great"], None, True),
    ],
)
def test_a_bare_title_may_be_the_products_name(saved, titles, asins, is_review):
    rows = [{"title": t, "text": PROSE} | ({"asin": asins[n]} if asins else {}) for n, t in enumerate(titles)]
    assert read(saved(json.dumps(rows), "a.json"))[0].text == f"{titles[0]}\n" * is_review + PROSE


def test_pros_and_cons_may_be_lists(saved):
    rows = [
        {"text": SOUP, "pros": ["Price", "View"], "cons": []},
        {"text": MENUS, "pros": [], "cons": ["Size"]},
    ]
    reviews = read(saved(json.dumps(rows), "a.json"))
    assert [review.text for review in reviews] == [f"{SOUP}\nPrice\nView", f"{MENUS}\nSize"]


def test_the_plainest_of_two_ids_is_taken(saved):
    assert read(saved(f"_id,ID,text\nab12,7,{SOUP}\n"))[0].id == "7"


def test_reviews_inside_products_each_get_a_row(saved):
    shop = [{"id": 1, "product": "Mug", "reviews": [{"id": 7, "body": "Leaks"}, {"id": 8, "body": "Good"}]}]
    reviews = read(saved(json.dumps(shop), "a.json"))
    assert [(r.row, r.id, r.text, r.fields["product"]) for r in reviews] == [
        (1, 7, "Leaks", "Mug"),
        (2, 8, "Good", "Mug"),
    ]


@pytest.mark.parametrize(
    ("meaning", "names"),
    [
        (
            "pros",
            ["Pros", "liked", "What did you like most?", "Was hat Ihnen gefallen?", "Достоинства", "优点"],
        ),
        (
            "cons",
            [
                "review_text_con",
                "What did you like least?",
                "What didn't you like?",
                "Inconvénients",
                "Desventajas",
            ],
        ),
        (
            "wishes",
            ["What could we improve?", "Suggestions", "Verbesserungsvorschläge", "¿Qué podemos mejorar?"],
        ),
        (
            None,
            ["Pros and cons", "Comments or suggestions", "What did you like or dislike?", "negative_count"],
        ),
        (
            None,
            [
                "Anything else you would like to tell us?",
                "Comentarios con detalle",
                "Feedback on the Pro plan",
                "What problems are you solving?",
            ],
        ),
    ],
)
def test_a_name_says_what_its_column_asks_for(meaning, names):
    assert [meaning_of(name) for name in names] == [meaning] * len(names)


def test_each_file_has_its_own_columns_and_order_of_day_and_month(saved):
    us = saved("date,stars,text\n03/01/2025,4,Leaks\n", "us.csv")
    uk = saved("Created At,Score,text\n28/02/2025,9,Fine\n01/03/2025,6,Ok\n", "uk.csv")
    with pytest.raises(InputError, match=r"us\.csv.*--date-order"):
        facets(read(us, uk))
    found = facets(read(us, uk), date_order="mdy")
    assert [f"{date.fromordinal(day):%d %b}" for day in found.days] == ["01 Mar", "28 Feb", "01 Mar"]
    assert (found.ratings.tolist(), found.scale) == ([8, 9, 6], (1, 10))


def test_columns_are_found_by_their_values_and_inside_objects(saved):
    rows = [
        {"text": PROSE, "app_version": "1.2.10", "x": {"a": f"2025-03-1{n}", "b": f"{n + 2}/5", "c": name}}
        for n, name in enumerate(["kettle", "mug", "kettle", "mug"])
    ]
    found = facets(read(saved(json.dumps(rows), "a.json")))
    assert (date.fromordinal(found.days[0]), found.ratings[0], found.scale) == (date(2025, 3, 10), 2, (1, 5))
    assert found.group_names == ["kettle", "mug"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("location", ("12 Made Up Lane", "9 Other Place")),
        ("store", ("ann@example.com", "bob@example.com")),
        ("branch", ("555-010-0100", "555-010-0101")),
        ("customer_location", ("Leeds", "York")),
        ("served_by", ("Ann Example", "Bob Example")),
        ("name", ("Ann", "Bob")),
        *((role, ("Ann", "Bob")) for role in ("Store manager", "Assignee", "Teammate", "Sachbearbeiter")),
        ("Business contact", ("Ann Example", "Bob Example")),
        ("login", ("a.example", "b.example")),
        ("pax", ("ANN EXAMPLE", "BOB EXAMPLE")),
        ("Nom", ("Dupont", "Martin")),
        ("Diagnosis", ("asthma", "gout")),
    ],
)
def test_personal_data_is_no_product_unless_asked_for(saved, name, values):
    reviews = read(saved(f"{name},text\n" + "".join(f"{value},{PROSE}\n" for value in values * 2)))
    assert facets(reviews).group_names == []
    assert sorted(facets(reviews, group=name).group_names) == sorted(values)


def test_placeholder_dates_are_counted(saved):
    found = facets(read(saved("date,text\n1970-01-01,Ok\n2025-03-04,Ok\n2025-03-05,Ok\n")))
    assert found.days[0] == 0
    assert "Column 'date' has no date in 1 of its cells, such as '1970-01-01'." in found.notices


def test_dates_are_found_among_more_placeholders(saved):
    found = facets(read(saved("date,text\n0000-00-00,Ok\n1970-01-01,Ok\nNULL,Ok\n2025-03-04,Ok\n")))
    assert found.days.tolist() == [0, 0, 0, date(2025, 3, 4).toordinal()]


@pytest.mark.parametrize(
    ("header", "rows", "ratings", "scale"),
    [
        ("Satisfaction Score", ["Good", "Bad"], [1, 0], (0, 1)),
        ("How satisfied are you?", ["Very satisfied", "Somewhat dissatisfied", "Neutral"], [5, 2, 3], (1, 5)),
        (
            "How satisfied are you?,How likely are you to return?",
            ["Satisfied,9", "Neutral,0"],
            [9, 0],
            (0, 10),
        ),
        ("subratings/0/value,rating", ["1,4", "2,5"], [4, 5], (1, 5)),
        ("rating", [1, 4, 7] * 10, [1, 4, 7] * 10, (1, 7)),
        ("rating", [1, 4, 7], [1, 4, 7], (1, 10)),
    ],
)
def test_the_main_rating_in_numbers_or_words(saved, header, rows, ratings, scale):
    found = facets(read(saved(f"{header},text\n" + "".join(f"{row},{PROSE}\n" for row in rows))))
    assert (found.ratings.tolist(), found.scale) == (ratings, scale)


def test_a_product_comes_before_its_variant(saved):
    rows = "".join(f"{'SM'[n % 2]},{70 + n // 2},{PROSE}\n" for n in range(4))
    assert facets(read(saved(f"variant,productId,text\n{rows}"))).group_names == ["70", "71"]


def test_a_question_that_few_answer_is_read(saved):
    reviews = read(saved("Comment,Why did you cancel?\n" + f"{PROSE},\n" * 200 + ",Price\n"))
    assert reviews[-1].text == "Price"


def test_a_forms_listed_answers_are_one_review(saved):
    def response(name, said, stars):
        given = (("name", "text", name), ("01HXYZ", "text", said), ("rating", "number", stars))
        return {"answers": [{"field": {"ref": ref}, "type": kind, kind: value} for ref, kind, value in given]}

    responses = [response("Ann Example", SOUP, 1), response("Bo Sample", MENUS, 2)]
    reviews = read(saved(json.dumps({"items": responses}), "form.json"))
    assert [review.text for review in reviews] == [SOUP, MENUS]
    assert list(facets(reviews).ratings) == [1, 2]


@pytest.mark.parametrize(("top", "zero"), [(5, np.nan), (10, 0)])
def test_a_zero_is_no_rating_among_stars_but_is_one_out_of_ten(saved, top, zero):
    reviews = read(saved("text,rating\n" + "".join(f"{SOUP},{stars}\n" for stars in (top, 0, 1, 3, top))))
    np.testing.assert_equal(facets(reviews).ratings, [top, zero, 1, 3, top])
