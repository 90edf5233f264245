"""The page at `/`, in Chromium."""

from playwright.sync_api import expect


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


def test_it_asks_for_the_key(keyed, page):
    page.goto(str(keyed.base_url))
    page.get_by_role("button", name="Analyse").click()
    expect(page.get_by_role("status")).to_have_text("This server needs its API key.")
    page.get_by_label("API key").fill("sesame")
    page.get_by_role("button", name="Analyse").click()
    expect(page.get_by_role("status")).to_have_text("Found 2 mentions.")
