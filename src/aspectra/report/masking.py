"""Finding e-mail addresses, phone numbers and card numbers, so that a report can be forwarded."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

EMAIL, PHONE, CARD = "[e-mail]", "[phone]", "[card]"

_LETTER = r"\p{Latin}\p{Cyrillic}\d"
_AT = r"[@＠]|%40| ?[\[(]at[\])] ?"
_LOOSE = (  # With spaces, it is an address only before a mail service, a spelt-out dot or a usual ending.
    r"(?: ?@ ?| at )(?:(?:gmail|hotmail|icloud|gmx)(?: ?[.,] ?com| dot com|(?:\.[a-z]{2,3})+)?(?![a-z])"
    r"|(?:yahoo|outlook)(?:\.[a-z]{2,3})+|[a-z\d-]{1,63} dot (?:com|org|net|co dot uk)(?![a-z]))"
    r"| ?@ ?[a-z\d-]{2,63}\.(?:com|org|net|co\.uk|de|fr|es|it|nl|ru)(?![a-z])"
)
_HAS_AT = regex.compile(f"{_AT}|{_LOOSE}", regex.IGNORECASE)
_EMAIL = regex.compile(
    rf"[{_LETTER}][{_LETTER}._%+'-]{{0,63}}(?:(?:{_AT})[{_LETTER}-]{{1,63}}"
    rf"(?:(?:\.| ?[\[(]dot[\])] ?)[{_LETTER}-]{{2,63}}){{1,6}}|{_LOOSE})",
    regex.IGNORECASE,
)
_IBAN = regex.compile(r"(?<![A-Z\d])[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?\d{1,3})?(?![A-Za-z\d])")
_DATE = r"(?:(?:19|20)\d\d([./-])\d\d?\1\d\d?|\d\d?([./-])\d\d?\2(?:19|20)?\d\d)(?![./-]?\d)"
_NUMBER = regex.compile(
    rf"(?:{_DATE}|\d\d?/(?:19|20)\d\d(?![./-]?\d)|\d\d?:\d\d)(*SKIP)(*FAIL)"
    r"|(?:\(?\+ ?|\((?=\d{2,5}\)))?\d+(?:(?:\p{Zs}?[()/\p{Pd}]\p{Zs}?|\.|\p{Zs}{1,2})\d+)*"
)
_CONTACT = regex.compile(
    r"(?:\b(?:call|phone|tel|mob|cell|fax|whatsapp|text me|reach me|contact|handy|ruf|llam|m[oó]vil|celular"
    r"|t[ée]l[ée]|portable|chiam|тел|звон)|电话|手机|微信)\D{0,20}$",
    regex.IGNORECASE,
)
_REFERENCE = regex.compile(
    r"(?:\b(?:order|invoice|tracking|booking|policy|claim|ticket|ref|serial|model|version|build|isbn|bestell"
    r"|case|commande|pedido|ordine|заказ)\w*|订单号?|单号)(?:[ -](?:n[or]\.?|number,?|id))?(?: is| was)?"
    r"[ :：#(-]{0,3}\Z"
    r"|(?:[\p{Latin}#]|\p{Sc} ?)\Z",
    regex.IGNORECASE,
)
_YEAR = regex.compile(r"(?:19|20)\d\d")


class Masked(NamedTuple):
    start: int
    end: int
    label: str


def find_personal(text: str) -> list[Masked]:
    """The places to mask, in order and apart. Dates, amounts and order numbers stay."""
    emails = [Masked(*m.span(), EMAIL) for m in _EMAIL.finditer(text)] if _HAS_AT.search(text) else []
    accounts = [Masked(*m.span(), CARD) for m in _IBAN.finditer(text) if _is_iban(m[0].replace(" ", ""))]
    found: list[Masked] = []
    for place in sorted([*emails, *accounts, *_numbers(text)], key=lambda place: (place.start, -place.end)):
        if not found or place.start >= found[-1].end:
            found.append(place)
        elif place.end > found[-1].end:
            found[-1] = found[-1]._replace(end=place.end)
    return found


def masked(text: str, places: Sequence[Masked]) -> str:
    pieces: list[str] = []
    done = 0
    for place in places:
        pieces += text[done : place.start], place.label
        done = place.end
    return "".join(pieces) + text[done:]


def masked_ids(ids: Sequence[str]) -> list[str]:
    """Most ids are long numbers, and one in ten passes for a card by chance, so the column decides."""
    long = [id for id in ids if id.isdecimal() and 13 <= len(id) <= 19]
    cards = 2 * sum(map(_is_card, long)) > len(long)

    def personal(id: str, place: Masked) -> bool:
        if place.label == EMAIL:
            return True
        if place.end - place.start < len(id):
            return False
        if id.isdecimal():
            return cards if place.label == CARD else bool(regex.fullmatch(r"0[1-9]\d{8,9}", id))
        return place.label == CARD or (sum(map(str.isdecimal, id)) <= 15 and not _YEAR.match(id))

    return [masked(id, [place for place in find_personal(id) if personal(id, place)]) for id in ids]


def _numbers(text: str) -> Iterator[Masked]:
    for found in _NUMBER.finditer(text):
        if len(found[0]) >= 7 and (
            label := _label(found[0], text[max(found.start() - 40, 0) : found.start()])
        ):
            yield Masked(*found.span(), label)


def _label(number: str, before: str) -> str | None:
    groups = regex.findall(r"\d+", number)
    digits, sizes = "".join(groups), [len(group) for group in groups]
    if len(digits) < 7 or (len(groups) > 1 and all(map(_YEAR.fullmatch, groups))):
        return None
    if sizes[:4] == [4, 4, 4, 4] or sizes[:3] == [4, 6, 5] or _is_card(groups[0]):
        return CARD
    if "+" in number or sizes[-3:] == [3, 3, 4] or _CONTACT.search(before):
        return PHONE
    if _REFERENCE.search(before):
        return None
    if _is_card(digits):
        return CARD
    if digits.startswith("0") and len(digits) >= 9:
        return PHONE
    version = "." in number and 1 in sizes[1:]
    if version or max(sizes) < 3 or (groups[-1] == "000" and len(groups) > 1):
        return None
    if len(digits) >= 9:
        return PHONE if max(sizes) <= 15 else None
    round_range = all(group.endswith("0") and not group.startswith("0") for group in groups)
    return PHONE if sizes in ([3, 4], [4, 4]) and not round_range and "." not in number else None


def _is_iban(code: str) -> bool:
    return len(code) >= 15 and int("".join(str(int(sign, 36)) for sign in code[4:] + code[:4])) % 97 == 1


def _is_card(digits: str) -> bool:
    """Whether they have a card's length and first digit, and pass Luhn's check."""
    if not 13 <= len(digits) <= 19 or not 2 <= int(digits[0]) <= 6:
        return False
    doubled = (int(digit) * (1 + at % 2) for at, digit in enumerate(reversed(digits)))
    return sum(value // 10 + value % 10 for value in doubled) % 10 == 0
