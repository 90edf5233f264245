"""What is masked, and what must stay readable."""

import pytest

from aspectra.report.masking import find_personal, masked, masked_ids


def mask(text):
    return masked(text, find_personal(text))


@pytest.mark.parametrize(
    ("personal", "label"),
    [
        *(
            (email, "[e-mail]")
            for email in ("ann@example.com", "a.o'b+x@mail.example.co.uk", "иван@пример.рф")
        ),
        ("ann (at) example (dot) com", "[e-mail]"),
        ("ann @ example.com", "[e-mail]"),
        *(
            (email, "[e-mail]")
            for email in ("ann at example dot com", "ann @ gmail.com", "ann%40example.com")
        ),
        *((iban, "[card]") for iban in ("DE89 3704 0044 0532 0130 00", "GB29NWBK60161331926819")),
        ("4155550123@example.com", "[e-mail]"),
        *(
            (phone, "[phone]")
            for phone in (
                "555-0100",
                "(415) 555-0123",
                "415.555.0123",
                "1-800-555-0199",
                "+44 (0)20 7946 0958",
                "+7 912 345-67-89",
                "06.12.34.56.78",
                "06 12 34 56 78",
                "030/1234567",
                "612 345 678",
                "9123 4567",
                "13800138000",
                "415-555-0123 415-555-0124",
            )
        ),
        *((card, "[card]") for card in ("4111 1111 1111 1111", "4111111111111111", "3782-822463-10005")),
    ],
)
def test_personal_data_is_masked(personal, label):
    assert mask(f"It is {personal}. Thanks") == f"It is {label}. Thanks"
    assert mask(f"请联系{personal}谢谢") == f"请联系{label}谢谢"


@pytest.mark.parametrize(
    "text",
    [
        "On 2025-01-03 10:30, or 03.04.2025, or 12/25/2024 - 12/31/2024",
        "In 2019-2020 and 2019 2020 2021",
        "It cost $1,299.99, or 1.250.000 Rp, or 100 000 000, or Rp150000000",
        "Between 500-1000 and 1500-2000 steps",
        "Sizes 8 10 12 14 16",
        "Order 123-1234567-1234567, order number 987654321 and #123456789",
        "Tracking 1Z999AA10123456784 in version 10.0.19041.1234",
        "Case Number, 987654321, covered from 5/2019 - 6/2020",
        "Meet me @ noon, @support",
        "I bought it at example.com and looked at Outlook",
    ],
)
def test_other_numbers_stay(text):
    assert mask(text) == text


@pytest.mark.parametrize("before", ["Yours, Ann\n", "Refund my order. ", "About my order\n", "Tel"])
def test_a_phone_number_is_not_taken_for_a_reference(before):
    for phone in ("(415)555-0123", "07911 123456"):
        assert mask(before + phone) == before + "[phone]"


def test_a_short_number_is_a_phone_after_a_word_for_calling():
    assert mask("Call me on 91234567, as 91234567 steps hurt") == "Call me on [phone], as 91234567 steps hurt"


def test_ids_are_masked_only_where_they_are_personal():
    personal = ["ann@example.com", "+14155550123", "415-555-0123", "07911123456", "4111 1111 1111 1111"]
    assert masked_ids(personal) == ["[e-mail]", "[phone]", "[phone]", "[phone]", "[card]"]
    plain = ["007", "10234567890", "2025-0001", "123-1234567-1234567", "550e8400-1234-4111-8111-446655440000"]
    plain += [str(4111111111111111 + number) for number in range(10)]
    assert masked_ids(plain) == plain
    assert masked_ids(["4111111111111111", "5555555555554444"]) == ["[card]", "[card]"]


def test_a_stray_address_among_the_products_is_masked(reported, tmp_path):
    products = ["Kettle", "0439023483"] * 5 + ["ann@example.com", "bo@example.com"]
    reviews = [(f"Review {n}", {"product": product}) for n, product in enumerate(products)]
    data = reported(reviews, tmp_path).data
    assert data["products"] == ["0439023483", "Kettle", "[e-mail]"]
    assert data["reviews"]["product"] == [1, 0] * 5 + [2, 2]
