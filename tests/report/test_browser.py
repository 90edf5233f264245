"""The report and a notebook's view of a document, in Chromium."""

import pytest
from playwright.sync_api import expect

from aspectra import Document, Mention, Sentiment, Span
from aspectra.report import write_report

HOSTILE = "<img src=x onerror=alert(1)></script>\"'{{ 7*7 }} &lt;b&gt;"


@pytest.fixture(scope="module")
def address(saved, shop, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "shop.html"
    write_report(saved(shop), path)
    return path.as_uri()


@pytest.fixture
def report(page, address):
    page.goto(address)
    yield page
    assert (page.faults, page.requested) == ([], [address])


def ranking(page, side):
    return page.locator(f".rankings:visible .{side} li")


def test_the_first_screen_ranks_by_reviews_and_flags_only_what_was_planted(report):
    lines = ranking(report, "negative")
    expect(lines.locator("a")).to_have_text(["battery", "lid", "cable"])
    expect(lines.locator(".count")).to_have_text(["210", "120", "48"])
    expect(lines.locator(".share").nth(1)).to_have_text("10% (8.4–12%)")
    expect(lines.locator(".flag")).to_have_text(["▲ rising", "◆ kettle"])
    expect(lines.last).to_be_in_viewport()
    expect(ranking(report, "positive").locator(".count")).to_have_text(["600"])
    expect(report.locator("#headlines")).to_contain_text("30% of reviews since Jul 2025, against 5.0% before")


def test_a_click_opens_the_theme(report):
    ranking(report, "negative").get_by_role("link", name="battery").click()
    theme = report.locator(".theme[open]")
    expect(theme).to_be_in_viewport()
    expect(theme.locator(".words")).to_have_text("bad 210")
    expect(theme).to_contain_text("Mean 1.0 here, against 5.0 in other reviews: lower, beyond noise")
    expect(theme.locator(".trend title").last).to_have_text("Dec 2025: 30 of 100")
    expect(theme.locator(".split tr")).to_contain_text(["108 of 600", "102 of 600"])
    expect(theme.locator("blockquote:visible mark.opinion")).to_have_text(["bad"] * 3)
    theme.get_by_role("button", name="More quotes").click()
    assert theme.locator("blockquote:visible").count() > 3


def test_search_and_filters(report):
    titles = report.locator(".theme:visible .title")
    report.get_by_label("Search").fill("CAB")
    expect(titles.first).to_have_text("cable")
    report.get_by_label("Search").fill("nothing like it")
    expect(titles).to_have_count(0)
    report.get_by_label("Search").fill("")
    report.get_by_label("Flagged only").check()
    expect(titles).to_have_text(["battery", "lid"])
    report.get_by_label("Flagged only").uncheck()
    report.get_by_label("Filter by sentiment").select_option("positive")
    expect(titles).to_have_text(["sound"])
    report.get_by_label("Filter by product").select_option(label="radio (600)")
    expect(ranking(report, "negative").locator(".count")).to_have_text(["102", "24"])


def test_it_fits_a_phone_and_prints_its_first_themes(report):
    report.set_viewport_size({"width": 360, "height": 740})
    report.locator("summary").first.click()
    assert report.evaluate("document.documentElement.scrollWidth") <= 360
    report.locator("summary").first.click()
    report.emulate_media(media="print")
    report.evaluate("dispatchEvent(new Event('beforeprint'))")
    expect(report.locator(".theme[open]")).to_have_count(4)
    expect(report.get_by_label("Search")).to_be_hidden()


def test_users_text_stays_text(page, saved, tmp_path):
    reviews = [(f"bad {HOSTILE}. {n}", {HOSTILE: HOSTILE + "ab"[n % 2]}) for n in range(12)]
    write_report(saved(reviews), tmp_path / "page.html", group_by=HOSTILE)
    page.goto((tmp_path / "page.html").as_uri())
    page.locator("#group").select_option("0")
    page.locator("summary").first.click()
    expect(page.locator("h1")).to_contain_text(HOSTILE + "a")
    expect(page.locator("blockquote").first).to_contain_text("{{ 7*7 }} <b>")
    assert (page.locator("img").count(), page.locator("script").count(), page.faults) == (0, 1, [])


def test_a_document_shows_itself(page):
    text = f"😍 weak lid {HOSTILE}"
    mention = Mention(Span("lid", 7, 10), Span("weak", 2, 6), HOSTILE, Sentiment.NEGATIVE, 0.75)
    page.set_content(Document(text, (mention,))._repr_html_())
    assert page.locator("p").text_content() == text
    expect(page.locator("mark")).to_have_text(["weak", "lid"])
    expect(page.locator("td")).to_have_text(["lid", "weak", HOSTILE, "− negative", "0.75"])
    assert (page.faults, page.requested) == ([], [])
