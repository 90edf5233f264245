"""Themes, and the file in which an analyst changes them and the issues."""

import json
import re
import tomllib

import pytest

from aspectra import InputError, Mention, Sentiment, Span
from aspectra.report import themes, write_report
from aspectra.report.theme_file import line
from aspectra.report.themes import STOCK_CATEGORIES, find_themes, key_of

HEADS = {
    **dict.fromkeys(("battery", "battery life", "aa battery"), "battery"),
    **dict.fromkeys(("service", "customer service", "support", "tech support", "staff"), "service"),
    **dict.fromkeys(("price", "fare"), "price"),
}


@pytest.fixture
def grouped(monkeypatch):
    """The theme of each term, where `HEADS` stands for the vectors."""
    monkeypatch.setattr(
        themes, "group_terms", lambda counts: {term: HEADS.get(term, term) for term in counts}
    )

    def group(counts, listed=None, ignore=()):
        terms = [term for term, count in counts.items() for _ in range(count)]
        mentions = [Mention(Span(term, 0, len(term)), None, "general", Sentiment.NEGATIVE) for term in terms]
        found = find_themes(mentions, listed or {}, ignore, by_category=False)
        return list(dict(zip(terms, found.names, strict=True)).values())

    return group


@pytest.mark.parametrize(
    ("one", "other"),
    [("The Batteries", "battery"), ("cookies", "cookie"), ("Cafés", "cafe"), ("colours", "color")],
)
def test_spellings_share_a_key(one, other):
    assert key_of(one) == key_of(other)


def test_no_term_is_put_in_general_whatever_its_category(grouped):
    assert grouped({"seats": 365, "leg room": 113, "It": 5}) == ["seats", "leg room", "general"]


def test_a_mention_without_an_aspect_word_falls_under_its_category():
    mentions = [Mention(None, None, category, Sentiment.NEGATIVE, 0.1) for category in ("price", None)]
    assert find_themes(mentions, {}, (), by_category=False).names == ["price", "general"]


def test_words_for_one_subject_are_one_theme(reported, tmp_path):
    report = reported(["bad price."] * 3 + ["bad prices.", "bad pricing.", "bad lid."], tmp_path)
    assert report.counts("theme") == {"price": 5, "lid": 1}


def test_an_ignored_theme_goes_whole_and_changes_no_other(grouped):
    counts = {"battery": 15, "battery life": 8, "Batteries": 1, "It": 4, "lid": 2}
    assert grouped(counts, ignore=["battery"]) == ["", "", "", "general", "lid"]
    assert grouped(counts, ignore=["General"]) == ["battery"] * 3 + ["", "lid"]
    assert grouped({"price": 3, "fare": 2}, ignore=["fares"]) == ["price", ""]


def test_a_listed_theme_takes_its_own_terms_and_no_broader_one(grouped):
    counts = {"service": 5, "customer service": 40, "support": 9, "tech support": 2}
    listed = {"Help desk": ["customer service", "customer support", "support", "help line"]}
    assert grouped(counts, listed) == ["service", "Help desk", "Help desk", "Help desk"]
    assert grouped({"service": 30, "staff": 9, "support": 9}, listed) == ["service", "service", "Help desk"]


def test_a_new_term_follows_its_renamed_theme(grouped):
    counts = {"battery": 2, "battery life": 9, "price": 20, "fare": 1}
    assert grouped(counts, {"Power": ["Batteries"], "Cost": ["price"]}) == ["Power", "Power", "Cost", "Cost"]


def test_the_bundled_categories_are_not_taken_for_the_callers(analyzer):
    assert STOCK_CATEGORIES.issuperset(analyzer.categories)


@pytest.mark.parametrize(
    "categories",
    [
        {"battery": "Power & Charging", "lid": "Build", "delivery": "Build"},
        {"battery": "price", "lid": "service"},
    ],
)
def test_the_callers_own_categories_are_the_groups(reported, tmp_path, categories):
    texts = ["The battery dies quickly."] * 3 + [
        "The lid leaks water.",
        "The delivery was late.",
        "Worst ever.",
    ]
    own = {"category": lambda mention: categories.get(mention.aspect and mention.aspect.text)}
    report = reported([(text, own) for text in texts], tmp_path)
    expected = [categories.get(aspect, "") for aspect in ("battery",) * 3 + ("lid", "delivery", None)]
    assert [row["issue"] for row in report.rows] == [row["theme"] for row in report.rows] == expected
    assert "battery" in reported([(text, own) for text in texts], tmp_path, by_category=False).counts("theme")


@pytest.fixture
def first(reported, shop, tmp_path):
    """A report on the first half of the year, and a way to edit its themes file."""
    report = reported(shop[:600], tmp_path)

    def edit(old, new):
        text = report.themes_file.read_text(encoding="utf-8")
        assert old in text
        report.themes_file.write_text(text.replace(old, new, 1), encoding="utf-8")

    report.edit = edit
    report.name = lambda aspect: json.dumps(report.issue_of(aspect))
    return report


def test_renaming_and_merging_move_no_review(first, reported, shop, tmp_path):
    late = re.search(
        rf"^{re.escape(first.name('delivery'))} = \[(.*)\]\n", first.themes_file.read_text(), re.M
    )
    first.edit(late[0], "")
    first.edit(f"{first.name('lid')} = [", f'"Kettle and courier" = [{late[1]}, ')
    first.edit(f"{first.name('battery')} =", '"Power" =')
    again = reported(shop[:600], tmp_path)
    others = {first.issue_of("dark mode"): 18, first.issue_of("sound"): 180}
    assert again.counts("issue") == {"Power": 30, "Kettle and courier": 84, **others}
    assert not any(issue["new"] for issue in again.data["issues"])
    assert "match nothing" not in again.said


def test_a_hidden_issue_or_theme_leaves_the_other_counts_alone(first, reported, shop, tmp_path):
    first.edit("ignore = []", f'ignore = [{first.name("lid")}, "battery", "general"]')
    again = reported(shop[:600], tmp_path)
    hidden = first.issue_of("lid"), first.issue_of("battery")
    assert again.counts("issue") == {
        n: count for n, count in first.counts("issue").items() if n not in hidden
    }
    assert again.counts("theme") == {"lid": 60, "delivery": 24, "dark mode": 18, "sound": 180}
    assert len(again.rows) == len(first.rows)
    assert "match nothing" not in again.said


def test_an_issue_is_added_by_example_phrases(reported, shop, tmp_path):
    reviews = [*shop[:600], "I never got my refund."]
    before = reported(reviews, tmp_path)
    added = '[complaints]\n"Refund owed" = ["never got a refund", "no refund"]\n'
    for text in (before.themes_file.read_text().replace("[complaints]\n", added), f"version = 2\n{added}"):
        before.themes_file.write_text(text)
        assert reported(reviews, tmp_path).counts("issue") == {**before.counts("issue"), "Refund owed": 1}


def test_an_issue_is_split_by_giving_some_of_its_phrases_a_line(reported, tmp_path):
    reviews = ["The battery dies quickly."] * 6 + ["The battery dies too quickly."] * 4
    before = reported(reviews, tmp_path)
    text, name = before.themes_file.read_text(), before.issue_of("battery")
    phrases = [phrase for phrase in tomllib.loads(text)["complaints"][name] if "too" in phrase]
    added = f"[complaints]\n{line('Far too soon', phrases * 2)}\n"
    before.themes_file.write_text(text.replace("[complaints]\n", added))
    assert before.counts("issue") == {name: 10}
    assert reported(reviews, tmp_path).counts("issue") == {name: 6, "Far too soon": 4}


def test_next_month_keeps_the_analysts_names_and_marks_what_is_new(first, reported, tmp_path):
    first.edit(f"{first.name('battery')} =", '"Power" =')
    edited = first.themes_file.read_bytes()
    later = reported(
        ["bad battery life. The battery dies quickly."] * 9 + ["I never got my refund."] * 7, tmp_path
    )
    refund = later.issue_of("refund")
    assert (later.counts("issue")["Power"], later.counts("issue")[refund]) == (9, 7)
    marks = {issue["name"]: issue["new"] for issue in later.data["issues"]}
    assert (marks["Power"], marks[refund]) == (False, True)
    assert f'under [complaints]: "{refund}" = [' in later.said
    assert first.themes_file.read_bytes() == edited
    assert "These themes" not in later.said


def test_a_long_list_of_unmatched_names_is_cut_and_counted(reported, shop, tmp_path):
    (tmp_path / "page.themes.toml").write_text(f"version = 2\nignore = {[f'zz{n}' for n in range(7)]}\n")
    assert "'zz3', 'zz4' and 2 more." in reported(shop[:100], tmp_path).said


def test_a_name_that_matches_nothing_is_reported(reported, shop, tmp_path):
    (tmp_path / "page.themes.toml").write_text(
        'version = 2\nignore = ["batery"]\n[complaints]\n"Rude" = ["the waiter was rude"]\n'
        '[themes]\n"Pets" = ["dog"]\n"Top" = ["lid", "covr"]\n'
    )
    report = reported(shop[:100], tmp_path)
    assert re.findall("match nothing in the reviews: (.*)", report.said) == [
        "'batery'.",
        "'Rude'.",
        "'Pets'.",
        "'covr'.",
    ]
    assert not any(issue["new"] for issue in report.data["issues"])


def test_an_edited_file_is_used_and_kept_and_an_unedited_one_is_renewed(reported, shop, tmp_path):
    reported(["bad hinge."], tmp_path)
    file = reported(shop[:100], tmp_path).themes_file
    listed = tomllib.loads(file.read_text())["themes"]
    assert ("hinge" in listed, listed["battery"]) == (False, ["battery"])
    edited = file.read_text().replace('"lid" =', '"Kettle top" =').replace("\n", "\r\n").encode("utf-16")
    file.write_bytes(edited)
    (other := tmp_path / "other").mkdir()
    assert reported(shop[:100], tmp_path).counts("theme")["Kettle top"] == 10
    assert reported(shop[:100], other, themes=file).counts("theme")["Kettle top"] == 10
    assert file.read_bytes() == edited


def test_a_version_1_file_opens_though_it_tells_apart_what_is_now_one_term(reported, tmp_path):
    (tmp_path / "page.themes.toml").write_text(
        'version = 1\nignore = []\n[themes]\n"Eyewear" = ["glasses"]\n"glass" = ["glass"]\n'
    )
    assert reported(["bad glasses."] * 2, tmp_path).counts("theme") == {"Eyewear": 2}


def test_a_theme_called_ignore_is_no_misplaced_setting(reported, tmp_path):
    for _ in ("written", "read"):
        assert reported(["bad ignore."], tmp_path, themes=tmp_path / "t.toml").counts("theme") == {
            "ignore": 1
        }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("version = 3", "Upgrade Aspectra"),
        ("[themes]", "version = 2"),
        ("version = 1\n[themes]\nlid = [lid]", "line 3"),
        ("version = 2\nignore = [“lid”]", "straight ones"),
        ('version = 2\n[issues]\nlid = ["lid"]', r"under one of \[complaints\]"),
        ('version = 2\n[themes]\nignore = ["lid"]', "Move it to the top"),
        ('version = 2\n[praise]\nlid = "lid"', "list of phrases"),
        ('version = 2\n[themes]\na = ["lid"]\nb = ["Lids"]', "in both 'a' and 'b'"),
        ('version = 2\n[praise]\na = ["Good tea"]\na = ["Nice tea"]', "put their phrases in one list"),
    ],
)
def test_a_faulty_file_is_named_and_kept(saved, tmp_path, content, message):
    (file := tmp_path / "themes.toml").write_text(content, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        write_report(saved(["bad lid."]), tmp_path / "page.html", themes=file)
    assert (list(tmp_path.iterdir()), file.read_text(encoding="utf-8")) == ([file], content)
