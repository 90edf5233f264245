from datetime import date

import pytest

from aspectra import InputError
from aspectra.inputs.dates import parse_dates


@pytest.mark.parametrize(
    "value",
    [
        *("2024-01-31", "2024/1/31", "20240131", "2024年1月31日", "２０２４-０１-３１"),
        *("2024-01-31T23:30:00.123-08:00", "2024-01-31 00:05:00Z", "1/31/2024 11:30 PM"),
        *("31/01/2024", "1/31/24", "31.01.2024", "01 31, 2024", "31-Jan-24", "31JAN2024", "2024-Jan-31"),
        *("January 31st, 2024", "Wed Jan 31 10:00:00 +0000 2024", "Reviewed in Canada on January 31, 2024"),
        *("2024/01/31 3:05:10 PM GMT+1", "31. Januar 2024", "31 de enero de 2024", "31 января 2024 г."),
        *("31.01.2024 10.15", "31/01/2024 à 10h15", "20240131T101500Z", "2024/01/31 3:05:10 午後 GMT+9"),
        "/Date(1706700000000)/",
        *("45322", "45322.75", 1706700000, 1706700000000, 1706700000.5),
    ],
)
def test_usual_spellings(value):
    assert parse_dates([value]) == [date(2024, 1, 31)]


@pytest.mark.parametrize(
    ("value", "month"),
    [("1-ago-24", 8), ("1 de set. de 2024", 9), ("01/out/24", 10), ("1. Mrz 24", 3), ("janv.-24", 1)],
)
def test_months_as_spreadsheets_shorten_them_in_other_languages(value, month):
    assert parse_dates([value]) == [date(2024, month, 1)]


def test_a_month_alone_is_its_first_day():
    assert parse_dates(["2024-09", "Sept 2024", "9/2024", "Sep-24", "202409"]) == [date(2024, 9, 1)] * 5


@pytest.mark.parametrize(
    ("values", "first"),
    [
        (["Q2 2025", "2025 Q2", "2025-Q2", "2025Q2", "Q2/2025", "Q2-25", "Q2 '25", "2Q25"], date(2025, 4, 1)),
        (["T4 2024", "4. Quartal 2024", "4th quarter of 2024", "2024年第4季度"], date(2024, 10, 1)),
        (["H2 2024", "2024-H2", "Quarter 3, 2024", "3 квартал 2024", "3Q2024"], date(2024, 7, 1)),
        (["2025-W05", "2025W5", "Week 5, 2025", "KW 05/2025", "2025-W05-1"], date(2025, 1, 27)),
        (["Q5 2025", "Q1", "Q1_25", "Q125", "T1-25", "FY25 Q1", "2025-W54", "W1 0001"], None),
    ],
)
def test_a_period_is_its_first_day(values, first):
    assert parse_dates(values) == [first] * len(values)


def test_what_is_no_date_is_none():
    values = [None, "", "n/a", "5", "2024-02-30", "00/00/0000", "31 January", "9" * 5000]
    values += ["3 weeks ago", "45 days ago", "5 out of 10"]
    assert parse_dates(values) == [None] * len(values)


def test_one_value_settles_the_order_for_the_column():
    assert parse_dates(["01/02/2024", "13/02/2024"])[0] == date(2024, 2, 1)
    assert parse_dates(["01/02/2024", "02/13/2024"])[0] == date(2024, 1, 2)
    assert parse_dates(["03/03/24", "2024-01-02"]) == [date(2024, 3, 3), date(2024, 1, 2)]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["01/02/2024", "2024-05-31"], "'01/02/2024' could be 1 February 2024 or 2 January 2024"),
        (["24-01-15"], "24 January 2015 or 15 January 2024"),
        (["13/02/2024", "02/13/2024"], "mixes orders.*'02/13/2024' and '13/02/2024'"),
    ],
)
def test_the_order_is_never_guessed(values, message):
    with pytest.raises(InputError, match=f"'when'.*{message}.*--date-order"):
        parse_dates(values, column="when")


def test_dots_put_the_day_first():
    assert parse_dates(["01.03.2025", "02.03.25"]) == [date(2025, 3, 1), date(2025, 3, 2)]
    assert parse_dates(["01.03.2025"], "mdy") == [date(2025, 1, 3)]


def test_a_given_order_is_followed():
    values = ["01/02/03", "2024-01-02"]
    assert parse_dates(values, "dmy") == [date(2003, 2, 1), date(2024, 1, 2)]
    assert parse_dates(values, "mdy")[0] == date(2003, 1, 2)
    assert parse_dates(values, "ymd")[0] == date(2001, 2, 3)


def test_a_given_order_yields_to_a_column_that_settles_its_own():
    assert parse_dates(["13/02/2024", "01/02/2024"], "mdy") == [date(2024, 2, 13), date(2024, 2, 1)]
    assert parse_dates(["13/02/2024", "02/13/2024"], "mdy") == [None, date(2024, 2, 13)]


def test_a_short_year_in_front_is_not_taken_for_a_day():
    with pytest.raises(InputError, match="25 January 2013 or 13 January 2025"):
        parse_dates(["25/01/13", "25/02/20"])
    assert parse_dates(["13/01/25", "20/02/25"]) == [date(2025, 1, 13), date(2025, 2, 20)]


@pytest.mark.parametrize("value", ["1970-01-01", "12/31/1969", "1900-01-01", "9999-12-31", "2000-01-01", 0])
def test_a_placeholder_is_no_date(value):
    assert parse_dates([value, "2025-01-01", "2025-03-04"]) == [None, date(2025, 1, 1), date(2025, 3, 4)]
