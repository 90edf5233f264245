"""The page at `/`, in Chromium."""

from playwright.sync_api import expect

from aspectra.types import Document, Kind, Mention, Sentiment, Span


def test_a_pasted_review_is_highlighted_as_text(server, page):
    text = "😍😍 <img src=x onerror=alert(1)> The food was excellent but the service was terrible."
    page.goto(str(server.base_url))
    page.get_by_label("Review").fill(text)
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator("mark.aspect.negative")).to_have_text("service")
    expect(page.locator("mark.opinion.positive").last).to_have_text("excellent")
    assert page.locator("#marked").text_content() == text
    assert page.faults == []
    assert page.requested == [str(server.base_url.join(path)) for path in ("/", "/v1/analyze")]


def test_given_aspects_are_the_only_ones_judged(server, page):
    page.goto(str(server.base_url))
    page.get_by_label("Aspects").fill(" service, wifi ,")
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator("#mentions td:first-child")).to_have_text(["service"])
    page.get_by_label("Aspects").fill("wifi")
    page.get_by_role("button", name="Analyse").click()
    expect(page.get_by_role("status")).to_contain_text("must be a word of the review")


def test_it_shows_kinds(server, page):
    text = "Charged twice. Please add maps."
    event = Mention(None, Span.of(text, 0, 13), None, Sentiment.NEGATIVE, kind=Kind.EVENT)
    wish = Mention(Span.of(text, 26, 30), Span.of(text, 15, 25), None, Sentiment.NEUTRAL, kind=Kind.REQUEST)
    answer = {"documents": [Document(text, (event, wish)).to_dict()]}
    page.route("**/v1/analyze", lambda route: route.fulfill(json=answer))
    page.goto(str(server.base_url))
    page.get_by_role("button", name="Analyse").click()
    expect(page.locator("#mentions td:nth-child(4)")).to_have_text(["event", "request"])
    expect(page.locator("mark.request")).to_have_text(["Please add", "maps"])


def test_it_asks_for_the_key(keyed, page):
    page.goto(str(keyed.base_url))
    page.get_by_role("button", name="Analyse").click()
    expect(page.get_by_role("status")).to_have_text("This server needs its API key.")
    page.get_by_label("API key").fill("sesame")
    page.get_by_role("button", name="Analyse").click()
    expect(page.get_by_role("status")).to_have_text("Found 2 mentions.")
