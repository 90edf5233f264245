"""The report in Chromium and Firefox, and a notebook's view of a document."""

import csv
from collections import defaultdict

import pytest
from playwright.sync_api import expect

from aspectra import Document, Mention, Sentiment, Span
from aspectra.report import page as page_module

HOSTILE = "<video src=x onerror=alert(1)></script>\"'{{ 7*7 }}"

# Each filter as the address has it, and as a test of the table's rows.
FILTERS = {
    "": lambda row: True,
    "product=kettle": lambda row: row["product"] == "kettle",
    "rating=low&from=2025-05-15&to=2025-08-15": lambda row: (
        float(row["rating"]) <= 2 and "2025-05-15" <= row["date"] <= "2025-08-15"
    ),
    "language=de&rating=5": lambda row: row["language"] == "de" and float(row["rating"]) == 5,
}
READ = """async (filters) => {
  const until = async (holds) => { while (!holds()) await new Promise((wake) => setTimeout(wake, 10)); };
  await until(() => document.body.classList.contains("ready"));
  const read = async (hash, rows, cell) => {
    location.hash = `#${hash}&${filters}`;
    await new Promise((wake) => addEventListener("hashchange", wake, { once: true }));
    const pairs = [...document.querySelectorAll(`${rows} tbody tr`)].map((row) => [".issue", cell].map(
      (part) => row.querySelector(part).textContent));
    return Object.fromEntries(pairs.map(([name, count]) => [name, Number(count.replace(",", ""))]));
  };
  return [await read("view=overview", ".ranking", ".count"), await read("view=themes", ".themes", ".total")];
}"""


@pytest.fixture(scope="module")
def made(reported, shop, tmp_path_factory):
    return reported(shop, tmp_path_factory.mktemp("report"))


@pytest.fixture
def report(page, made):
    page.goto(made.address)
    page.wait_for_selector("body.ready")
    yield page
    assert (page.faults, {url.split("#")[0] for url in page.requested}) == ([], {made.address})


def from_table(rows, keep):
    reviews = defaultdict(set), defaultdict(set)
    for row in filter(keep, rows):
        for own, name in zip(reviews, (row["issue"], row["theme"]), strict=True):
            own[name].add(row["row"])
    return [{name: len(own) for name, own in each.items() if name} for each in reviews]


def complaints(page, cell):
    return page.locator(f".ranking.complaints tbody .{cell}")


def test_chromium_shows_the_numbers_of_the_table(report, made):
    for filters, keep in FILTERS.items():
        assert report.evaluate(READ, filters) == from_table(made.rows, keep)


def test_firefox_shows_the_numbers_of_the_table(firefox, made):
    firefox("WebDriver:Navigate", url=made.address)
    for filters, keep in FILTERS.items():
        shown = firefox("WebDriver:ExecuteScript", script=f"return ({READ})(arguments[0])", args=[filters])
        assert shown["value"] == from_table(made.rows, keep)


def test_the_first_screen_ranks_issues_and_flags_only_what_was_planted(report, made):
    expect(complaints(report, "issue")).to_have_text(
        [made.issue_of(a) for a in ("battery", "lid", "delivery")]
    )
    expect(complaints(report, "count")).to_have_text(["210", "120", "48"])
    # The mean is 4,608 / 1,200. Without each issue's reviews it is 4,398 / 990, 4,368 / 1,080, 4,464 / 1,152.
    expect(complaints(report, "effect")).to_have_text(["−0.60", "−0.20", "−0.04"], use_inner_text=True)
    expect(complaints(report, "trend")).to_have_text(["▲ Rising", "", ""])
    expect(complaints(report, "gap")).to_have_text(["◆ Higher for kettle"])
    expect(report.locator(".tile")).to_contain_text(
        [
            "▼ Falling3.84 of 54.34 → 3.34 since Jul 2025",
            "▲ Rising29.5%17.0% → 42.0% since Jul 2025",
            "▲ Rising33.5%21.0% → 46.0% since Jul 2025",
            "93%of 354 low-rated reviews24 unexplained",
        ]
    )
    for side, count in (("requests", "36"), ("praise", "360")):
        expect(report.locator(f".ranking.{side} tbody .count")).to_have_text([count])
        expect(report.locator(f".ranking.{side} tbody")).to_be_in_viewport()


def test_every_count_opens_as_many_reviews(report):
    views = ["", "view=themes", "view=products", "view=reviews&show=issue:0", "product=radio&from=2025-03-01"]
    checked = report.evaluate(
        """(views) => views.flatMap((view) => {
          const open = (hash) => go(Object.fromEntries(new URLSearchParams(hash)));
          open(view);
          const counts = [...document.querySelectorAll("a[href*='view=reviews']")].map((link) => [
            link.hash.slice(1),
            (link.title.match(/: ([\\d,]+) of [\\d,]+ \\(/)
              ?? link.textContent.match(/^([\\d,]+)( [a-z]|$)/))?.[1],
          ]);
          return counts.filter(([, count]) => count).map(([hash, count]) => {
            open(hash);
            return [hash, count, document.querySelector(".list h2").textContent.split(" ")[0]];
          });
        })""",
        views,
    )
    assert len(checked) > 80
    assert [entry for entry in checked if entry[1] != entry[2]] == []


def test_an_issue_opens_whole_highlighted_reviews_that_can_be_saved(report):
    complaints(report, "count").get_by_text("120").click()
    expect(report.locator(".review .text").first).to_have_text("😍 The lid leaks water.")
    expect(report.locator(".review").first.locator("mark b")).to_have_text(["lid", "leaks water"])
    expect(report.locator(".by-product tbody .of")).to_have_text(["120 of 600", "0 of 600"])
    for _ in range(4):
        report.get_by_role("button", name="Show more").click()
    expect(report.locator(".review")).to_have_count(120)
    with report.expect_download() as download:
        report.get_by_role("button", name="Save as CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert len({row["id"] for row in rows}) == 120
    assert {(row["quotes"], row["rating"]) for row in rows} == {("The lid leaks water", "2")}


def test_the_unexplained_reviews_can_be_read(report):
    report.get_by_role("link", name="24 unexplained").click()
    expect(report.locator(".review .text")).to_have_text(["😍 Worst ever."] * 24)


def test_search_covers_every_review_whatever_its_case_and_accents(report):
    for query, count in (("SAT down", "402 reviews"), ('"down sat"', "0 reviews"), ("cafe", "12 reviews")):
        report.get_by_label("Search all reviews").fill(query)
        expect(report.locator(".list h2")).to_have_text(count)
    expect(report.locator(".hit").first).to_have_text("Café")
    report.go_back()
    expect(complaints(report, "count")).to_have_count(3)


def test_filters_survive_back_and_reload_and_show_in_print(report):
    report.locator("#product").select_option("radio")
    report.locator("#from").fill("2025-07-01")
    expect(complaints(report, "count")).to_have_text(["90", "12"])
    complaints(report, "issue").first.click()
    report.reload()
    expect(report.locator(".figures .count dd")).to_have_text("90")
    expect(report.locator(".over-time .plot a").first).to_have_attribute("title", "Jul 2025: 15 of 50 (30%)")
    report.go_back()
    report.go_back()
    expect(complaints(report, "count")).to_have_text(["102", "24"])
    expect(report.locator("#from")).to_have_value("")
    report.emulate_media(media="print")
    expect(report.locator("#filters")).to_be_hidden()
    expect(report.get_by_text("Filtered: product: radio")).to_be_visible()


def test_products_are_sorted_by_share_and_two_are_compared(report, made):
    report.get_by_role("link", name="Products").click()
    report.get_by_label("Share of reviews").select_option(label=f"Complaint: {made.issue_of('lid')}")
    expect(report.locator(".products tbody tr")).to_have_text(
        ["kettle20%17–23%120 of 600", "radio0%0–0.6%0 of 600"]
    )
    lid, battery = (report.locator(".compare tr", has_text=made.issue_of(own)) for own in ("lid", "battery"))
    expect(lid.locator("td")).to_have_text(["20% (17–23%)◆ Higher", "0% (0–0.6%)"])
    expect(battery.locator("td")).to_have_text(["18% (15–21%)", "17% (14–20%)"])


def test_it_fits_a_phone_and_works_by_keyboard(report, made):
    report.set_viewport_size({"width": 360, "height": 740})
    for name in ("Issues", "Themes", "Products", "Reviews", "Overview"):
        report.get_by_role("link", name=name, exact=True).press("Enter")
        assert report.evaluate("document.documentElement.scrollWidth") <= 360
    complaints(report, "issue").first.press("Enter")
    expect(report.locator("main")).to_be_focused()
    expect(report.locator(".summary h2")).to_have_text(made.issue_of("battery"))


def test_without_scripts_the_page_still_lists_the_issues(browser, made):
    with browser.new_context(java_script_enabled=False) as context:
        (tab := context.new_page()).goto(made.address)
        assert f"{made.issue_of('lid')}: 120 reviews" in tab.inner_text(".short.complaints")


def test_users_text_stays_text_in_the_page_and_its_csv(page, reported, tmp_path):
    text = f"=1+1 bad {HOSTILE}. \u202e"
    reviews = [(text, {"id": f"@{n}", "source": HOSTILE, HOSTILE: HOSTILE + "ab"[n % 2]}) for n in range(12)]
    page.goto(reported(reviews, tmp_path, group_by=HOSTILE).address)
    page.locator("#product").select_option(HOSTILE + "a")
    for name in ("Themes", "Products", "Reviews"):
        page.get_by_role("link", name=name, exact=True).click()
        assert (page.locator("video").count(), page.locator("script").count(), page.faults) == (0, 2, [])
    expect(page.locator(".review .text")).to_have_text([text.replace("\u202e", "\ufffd")] * 6)
    with page.expect_download() as download:
        page.get_by_role("button", name="Save as CSV").click()
    with download.value.path().open(encoding="utf-8-sig", newline="") as file:
        row = next(csv.DictReader(file))
    assert (row["id"], row["text"][:5], row["product"]) == ("'@0", "'=1+1", HOSTILE + "a")


@pytest.mark.parametrize(
    "reviews",
    [
        ["We sat."],
        [("बहुत खराब", {"language": "hi", "warnings": ("language: hi",)})],
        ["bad lid.", "good tea."],
    ],
)
def test_every_view_of_a_bare_file_opens(page, reported, tmp_path, reviews):
    address = reported(reviews, tmp_path).address
    for view in ("overview", "issues", "themes", "products", "reviews&show=foreign", "x&rating=low&from=x"):
        page.goto(f"{address}#view={view}")
        expect(page.locator(".ready main .card").first).to_be_visible()
    assert page.faults == []


def test_a_small_file_shows_its_single_points_unless_they_are_hidden(page, reported, tmp_path):
    (tmp_path / "page.themes.toml").write_text('version = 2\nignore = ["refund"]')
    page.goto(reported(["The lid leaks water.", "I never got my refund.", "Worst ever."], tmp_path).address)
    expect(page.locator(".complaints .single li")).to_have_text(["The lid leaks water"])


def test_a_sampled_page_says_so(page, reported, shop, tmp_path, monkeypatch):
    monkeypatch.setattr(page_module, "MAX_BYTES", 204_000)
    page.goto(reported(shop, tmp_path).address)
    expect(page.locator("#sampled")).to_contain_text("of 1,200")
    complaints(page, "count").get_by_text("210").click()
    expect(page.locator(".list h2")).to_contain_text("of 210 reviews")


def test_intervals_and_tests_give_published_values(report):
    values = report.evaluate(
        """() => {
          const of = (count, total) => ({ count, total });
          const ratings = (total, mean, variance) =>
            ({ total, sum: total * mean, squares: (total - 1) * variance + total * mean ** 2 });
          return [
            ...interval(of(5, 10)), ...interval(of(0, 10)),
            chanceHigher(of(4, 4), of(0, 4)), chanceDifferent(of(1, 4), of(3, 4)),
            chanceMeansDiffer(ratings(50, 3.392, 1), ratings(50, 3, 1)),
            ...beyondNoise([0.04, 0.01, 0.03, 0.005].map((chance) => ({ chance }))).map((own) => own.chance),
          ];
        }"""
    )
    assert values == pytest.approx([0.2366, 0.7634, 0, 0.2775, 1 / 70, 34 / 70, 0.05, 0.005, 0.01], abs=1e-4)
    shares = report.evaluate("[0, 0.0004, 0.034, 0.5, 0.998, 1].map((value) => percent(value))")
    assert shares == ["0%", "<0.1%", "3.4%", "50%", ">99%", "100%"]


def test_flags_mark_lasting_changes_and_seldom_noise(report):
    noisy, lasting, spike, local = report.evaluate(
        """() => {
          let seed = 1;
          const random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
          const flagged = (...picks) => {
            data.issues = picks.map((pick, id) => ({ id, side: 0, rows: range(1200).filter(pick) }));
            return new Scope({}).findings(0);
          };
          const noise = () => flagged(...[0.01, 0.03, 0.1, 0.3].map((share) => () => random() < share));
          const high = (months) => (row) => row % 100 < (months.includes(Math.floor(row / 100)) ? 40 : 6);
          const [swap] = flagged((row) => row % 100 < (row % 2 === Number(row < 600) ? 40 : 6));
          return [
            range(200).filter(() => noise().some((own) => own.change || own.gap || own.rise)).length,
            ...[[9, 10, 11], [6, 7]].map((months) => flagged(high(months))[0].change?.rising === true),
            !swap.change && data.products[swap.rise.product],
          ];
        }"""
    )
    assert (noisy <= 10, lasting, spike, local) == (True, True, False, "kettle")


def test_a_stray_date_gets_no_period(report):
    labels = report.evaluate("() => { data.reviews.day[0] = 400; return periodsOf(range(1200)).labels; }")
    assert (len(labels), labels[0], labels[-1]) == (12, "Jan 2025", "Dec 2025")


def test_a_document_shows_itself(page):
    text = f"😍 weak lid {HOSTILE}"
    mention = Mention(Span("lid", 7, 10), Span("weak", 2, 6), HOSTILE, Sentiment.NEGATIVE, 0.75)
    page.set_content(Document(text, (mention,))._repr_html_())
    assert page.locator("p").text_content() == text
    expect(page.locator("mark")).to_have_text(["weak", "lid"])
    expect(page.locator("td")).to_have_text(["lid", "weak", HOSTILE, "opinion", "− negative", "0.75"])
    assert (page.faults, page.requested) == ([], [])
