"""Users' own files of labels."""

import csv
import io
import json
from dataclasses import replace

import pytest
import xlsxwriter

from aspectra import Document, InputError, Mention, Sentiment, Span
from aspectra.corpora import LabelOptions, load_corpus
from aspectra.labels import records
from aspectra.labels.predictions import load_predictions
from aspectra.labels.regions import OTHER_ANNOTATIONS
from aspectra.results.records import Record
from aspectra.results.writing import write_results
from aspectra.types import Coverage, Kind

CASE = "In any case, the case cracked."


@pytest.fixture
def load(tmp_path):
    def load(content, name="labels.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_corpus(tmp_path / name, options=LabelOptions(**options))

    return load


def brief(corpus):
    """For each text, its mentions as "aspect@start/opinion@start/category/sentiment"."""

    def term(span):
        return f"{span.text}@{span.start}" if span else ""

    return {
        e.text: [f"{term(m.aspect)}/{term(m.opinion)}/{m.category or ''}/{m.sentiment}" for m in e.mentions]
        for e in corpus.examples
    }


def lines(*items):
    return "".join(json.dumps(item) + "\n" for item in items)


TEA = {"Good tea, bad mug.": ["tea@5///positive", "mug@14///negative"], "We sat.": []}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.csv",
            'text,aspect,sentiment\n"Good tea, bad mug.",tea,positive\nWe sat.,,\n'
            '"Good tea, bad mug. ",MUG ,Neg\n',
        ),
        (
            "a.csv",
            "Sentence;Aspect Term;Polarity\nGood tea, bad mug.;tea;1\n"
            "Good tea, bad mug.;mug;-1.0\nWe sat.;N/A;\n",
        ),
        (
            "a.tsv",
            "text\tstart\tend\tlabel\nGood tea, bad mug.\t5\t8\t2\n"
            "Good tea, bad mug.\t14.0\t17.0\t0\nWe sat.\t\t\t\n",
        ),
        (
            "a.jsonl",
            lines(
                {"text": "Good tea, bad mug.", "aspect": "tea", "sentiment": "POS", "start": 5, "end": 8},
                {
                    "text": "Good tea, bad mug.",
                    "aspect": {"text": "mug", "start": 14, "end": 17},
                    "sentiment": "NEG",
                },
                {"text": "We sat.", "aspect": None, "sentiment": None},
            ),
        ),
        (
            "a.jsonl",
            lines(
                {
                    "text": "Good tea, bad mug.",
                    "aspects": [{"term": "tea", "polarity": "+"}, {"term": "mug", "polarity": "-"}],
                },
                {"text": "We sat.", "sentiment": "of the whole text", "aspects": []},
            ),
        ),
        ("a.txt", "Good tea, bad mug.####[('tea', 'NULL', 'POS'), ('mug', 'NULL', 'NEG')]\nWe sat.####[]\n"),
    ],
)
def test_the_same_labels_in_many_spellings(load, name, content):
    corpus = load(content, name)
    assert brief(corpus) == TEA
    assert corpus.coverage == Coverage(False, False, False, False, positions=name != "a.txt")
    assert not corpus.problems


def test_a_workbook_with_its_own_column_names_and_labels(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        rows = [
            ("Said", "Thing", "Stars"),
            ("Good tea, bad mug.", "tea", 5),
            ("Good tea, bad mug.", "mug", 1),
        ]
        for index, row in enumerate([*rows, ("We sat.",)]):
            sheet.write_row(index, 0, row)
    columns = {"text": "said", "aspect": "thing", "sentiment": "stars"}
    with pytest.raises(InputError, match="numbers 1, 5, which could mean several things"):
        load_corpus(tmp_path / "a.xlsx", options=LabelOptions(columns=columns))
    options = LabelOptions(columns=columns, sentiment_values={"1": "negative", "5": "positive"})
    assert brief(load_corpus(tmp_path / "a.xlsx", options=options)) == TEA


def test_a_file_covers_only_what_it_labels(load):
    header = "text,aspect,opinion,category,sentiment\n"
    assert load(header + "Good tea,tea,good,,pos\n").coverage == Coverage(True, False, False, False)
    corpus = load(header + "Too dear,NULL,too dear,price,neg\nNo lid,lid,,,neg\n")
    assert corpus.coverage == Coverage()
    assert "no opinion in 1 of 2 mentions, which is taken to mean an implicit one." in corpus.notices
    assert brief(corpus) == {"Too dear": ["/Too dear@0/price/negative"], "No lid": ["lid@3///negative"]}


def test_an_ambiguous_label_is_reported_with_how_to_give_offsets(load):
    corpus = load(f'text,aspect,sentiment\nGood tea,tea,positive\n"{CASE}",case,negative\n')
    assert list(brief(corpus)) == ["Good tea"]
    assert str(corpus.problems[0]) == (
        "line 3: aspect occurs more than once. "
        "Say which 'case' is meant in the columns start and end: 7 and 11, or 17 and 21."
    )
    mended = load(f'text,aspect,sentiment,start,end\n"{CASE}",case,negative,17,21\n')
    assert brief(mended) == {CASE: ["case@17///negative"]}


@pytest.mark.parametrize("offsets", ["18,22", "17,20"], ids=["counted from 1", "end included"])
def test_offsets_that_are_a_little_off_still_choose_the_occurrence(load, offsets):
    corpus = load(f'text,aspect,sentiment,start,end\n"{CASE}",case,negative,{offsets}\n')
    assert brief(corpus) == {CASE: ["case@17///negative"]}
    assert corpus.skipped == {records.MOVED: 1}


def test_slips_of_typing_and_saving(load):
    corpus = load(
        "text,aspect,category,sentiment,start,end\n"
        "Nice cafe\u0301,café,place,Positive.,,\n"
        "Café or cafe,cafe,place,ＰＯＳ,#N/A,12\n"
        f'"{CASE}",case,Place.,neg,1.7E+01,"21,0"\n'
    )
    assert list(brief(corpus).values()) == [
        ["cafe\u0301@5//place/positive"],
        ["cafe@8//place/positive"],
        ["case@17//place/negative"],
    ]
    assert corpus.notices == ("read the category 'Place.' as 'place'.",)


def test_a_term_may_be_typed_as_it_is_seen(load):
    corpus = load(
        "text,aspect,sentiment\n\x1b[31mTea\x1b[0m is bad,tea,neg\n"
        "Bad fish &amp; chips,fish & chips,neg\nBad kid’s menu,kid's menu,neg\n"
    )
    assert [e.mentions[0].aspect.text for e in corpus.examples] == ["Tea", "fish &amp; chips", "kid’s menu"]


def test_each_unusable_row_is_reported_in_order(load):
    corpus = load(
        "text,aspect,sentiment,start,end\n"
        "Good tea,tea,positive,,\n"
        "Fair price,ice,positive,,\n"
        "Good tea,tea,lovely,,\n"
        "Good tea,,positive,five,8\n"
        "Good tea,tea,positive,,\n"
        "Good, hot tea,tea,positive,1,2\n"
        "Good tea,tea,,,\n"
        "Good tea,,,5,8\n"
    )
    assert brief(corpus) == {"Good tea": ["tea@5///positive"]}
    assert [(problem.place, problem.reason) for problem in corpus.problems] == [
        ("line 3", records.NOT_IN_TEXT),
        ("line 3", records.NOTHING_USABLE),
        ("line 4", records.UNKNOWN_SENTIMENT),
        ("line 5", records.BAD_OFFSETS),
        ("line 6", records.REPEATED),
        ("line 7", records.UNREADABLE),
        ("line 8", records.UNKNOWN_SENTIMENT),
        ("line 9", records.UNKNOWN_SENTIMENT),
    ]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "has no rows"),
        ("text,aspect\nGood tea,tea\n", {}, "no column 'sentiment'. Name it with --sentiment-column"),
        (
            "text,sentiment\nGood tea,positive\n",
            {},
            "no column 'aspect'.* Its columns are: 'text', 'sentiment'",
        ),
        ("text,aspect,sentiment\nGood tea,tea,pos\n", {"columns": {"opinion": "why"}}, "no column 'why'"),
        (
            "text,aspect,sentiment\nGood tea,drink,pos\n",
            {},
            "no usable label.\n  line 2: term is not in the text",
        ),
        ("text,aspect,sentiment\nGood tea,tea,1\nBad mug,mug,0\n", {}, "--sentiment-values"),
        ("text,aspect,sentiment\nGood tea,tea,1\n", {"sentiment_values": {"1": "up"}}, "must mean positive"),
        ("text,aspect,sentiment\nGood tea,tea,pos\n", {"format": "cvs"}, "No format is called 'cvs'"),
        ("<sentences><sentence>", {}, "is not valid semeval"),
        ('[{"a": 1}]', {"format": "ssa-json"}, "is not valid ssa-json .it has no 'text'"),
        ('[{"a": 1}]', {"format": "asqp-pt-json"}, "is not valid asqp-pt-json"),
    ],
)
def test_a_file_that_cannot_be_used_is_explained(load, content, options, message):
    with pytest.raises(InputError, match=message):
        load(content, **options)


def test_a_review_that_looks_like_a_benchmark_line_does_not_mislead(load):
    assert len(load("aspect,sentiment,text\ntea,pos,Good tea ####[]\nmug,neg,Bad mug\n").examples) == 2


@pytest.mark.parametrize(
    "content",
    [
        "good tea####[['tea', 'c', 'positive', 'good']]",
        "we sat####[]\ngood tea####[([1], [0], 'POS')]",
        "good tea####[([1], [0], 'POS')]####Food",
        "good tea####[['c', '5,8', '0,4', '2']]",
        "good tea\t1,2 C 2 0,1",
        "good $T$\r\ntea\r\n1\r\n",
        "\ufeff<sentences><sentence><text>good tea</text>"
        '<aspectTerm term="tea" polarity="positive" from="5" to="8"/>'
        "</sentence></sentences>",
        '[{"raw_words": "good tea", "quadruples": [{"aspect": {"from": 1, "to": 2},'
        ' "opinion": {"from": 0, "to": 1},'
        ' "category": "c", "sentiment": "POS"}]}]',
    ],
)
def test_benchmark_formats_are_told_by_their_content(load, content):
    (mention,) = load(content, "labels.dat").examples[-1].mentions
    assert (mention.aspect, mention.sentiment) == (Span("tea", 5, 8), "positive")


def test_our_output_corrected_in_a_spreadsheet(tmp_path):
    text = "=) Soft pillow cases, loud fan, nice view"
    found = [
        Mention(Span.of(text, *at), None, None, Sentiment.POSITIVE, 0.5) for at in [(8, 14), (27, 30), (3, 7)]
    ]
    path = tmp_path / "results.csv"
    write_results(path, lambda: [Record(Document(text, tuple(found)), "in.csv", 1, "m", {"start": "May"})])
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert rows[0]["text"].startswith("'")
    rows[0]["aspect"] = "pillow cases"
    rows[1]["sentiment"] = "Negative"
    rows[2] |= {"aspect": "", "sentiment": ""}
    rows.append({"text": rows[0]["text"], "aspect": "view", "sentiment": "positive"})
    with path.open("w", encoding="cp1252", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    corpus = load_corpus(path)
    assert brief(corpus) == {text: ["pillow cases@8///positive", "fan@27///negative", "view@37///positive"]}
    assert {mention.confidence for mention in corpus.examples[0].mentions} == {1}


@pytest.mark.parametrize("doubt", ["ok,dropped: 1 mention", "error,"])
def test_a_mention_added_below_a_doubtful_row_of_our_output_is_kept(load, doubt):
    corpus = load(
        "schema,text,aspect,aspect_start,aspect_end,sentiment,status,warnings\n"
        f"2,Bad mug,,,,,{doubt}\n2,Bad mug,mug,,,negative,{doubt}\n2,Bad lid,,,,,{doubt}\n"
    )
    assert brief(corpus) == {"Bad mug": ["mug@4///negative"]}
    assert [(p.place, p.reason) for p in corpus.problems] == [("line 4", records.NEVER_LABELLED)]


def test_our_output_is_read_with_the_given_encoding(tmp_path):
    text = "=Сыр"
    mention = Mention(Span.of(text, 1, 4), None, None, Sentiment.POSITIVE)
    write_results(
        path := tmp_path / "results.csv", lambda: [Record(Document(text, (mention,)), "in", 1, "m")]
    )
    path.write_bytes(path.read_text("utf-8-sig").encode("cp866"))
    (example,) = load_corpus(path, options=LabelOptions(encoding="cp866")).examples
    assert (example.text, example.mentions) == (text, (mention,))


def region(id, start, end, text, **tags):
    return {"id": id, "type": next(iter(tags)), "value": {"start": start, "end": end, "text": text, **tags}}


def test_label_studio_json(load):
    related = [
        region("a", 8, 11, "tea", labels=["Aspect"]),  # Counted in UTF-16, so one too far.
        region("a", 8, 11, "tea", choices=["Drinks"]),
        region("o", 3, 7, "Good", labels=["Opinion"]),
        {"type": "relation", "from_id": "o", "to_id": "a", "labels": ["Positive"]},
        region("p", 13, 17, "dear", labels=["opinion_NEG"]),
    ]
    tasks = [
        {"data": {"review": "😀 Good tea, dear"}, "annotations": [{"result": []}, {"result": related}]},
        {"data": {"review": "We sat."}, "annotations": [{"result": []}]},
        {"data": {"review": "Not done"}, "annotations": []},
        {"data": {"review": "Skipped"}, "annotations": [{"result": [], "was_cancelled": True}]},
        {"data": {"review": "Broken"}, "annotations": [{"result": [{"type": "relation"}]}]},
    ]
    corpus = load(json.dumps(tasks), "export.json")
    assert brief(corpus) == {
        "😀 Good tea, dear": ["tea@7/Good@2/Drinks/positive", "/dear@12//negative"],
        "We sat.": [],
    }
    assert (corpus.skipped[records.NEVER_LABELLED], corpus.skipped[records.UNREADABLE]) == (2, 1)


def test_label_studio_json_min_and_csv(load):
    regions = [
        {"start": 5, "end": 8, "text": "tea", "labels": ["POS"]},
        {"start": 14, "end": 17, "labels": ["NEG"]},
    ]
    tasks = [{"text": "Good tea, bad mug.", "label": regions}, {"text": "We sat."}]
    assert brief(load(json.dumps(tasks), "export.json")) == TEA
    cell = json.dumps(regions).replace('"', '""')
    assert brief(load(f'id,label,text\n1,"{cell}","Good tea, bad mug."\n2,,We sat.\n')) == TEA


def flat(tasks, name):
    """Tasks as Label Studio's JSON-MIN or CSV export has them."""
    if name.endswith(".json"):
        return json.dumps(tasks), name
    writer = csv.DictWriter(file := io.StringIO(), sorted({key for task in tasks for key in task}))
    writer.writeheader()
    writer.writerows({k: json.dumps(v) if isinstance(v, list) else v for k, v in t.items()} for t in tasks)
    return file.getvalue(), name


def marked(start, end, label="Aspect", **more):
    return {"start": start, "end": end, "labels": [label], **more}


@pytest.mark.parametrize("name", ["export.json", "export.csv"])
def test_label_studio_choices_go_to_their_regions_by_order(load, name):
    both = [marked(5, 8), marked(14, 17)]
    tasks = [
        {"text": "Good tea, bad mug.", "label": both, "tone": ["POS", "NEG"], "topic": ["Drink", "Cup"]},
        {"text": "Add maps", "label": [marked(4, 8)], "topic": "Maps", "kind": "request"},
        {"text": "Late bus", "label": [marked(5, 8)], "tone": "NEG", "kind": "opinion"},
        {"text": "Good jam, big bun.", "label": both, "tone": "POS"},
        {"text": "We sat."},
    ]
    corpus = load(*flat([{"id": n, "shop": "North", **task} for n, task in enumerate(tasks)], name))
    assert brief(corpus) == {
        "Good tea, bad mug.": ["tea@5//Drink/positive", "mug@14//Cup/negative"],
        "Add maps": ["maps@4//Maps/neutral"],
        "Late bus": ["bus@5///negative"],
        "We sat.": [],
    }
    assert [e.mentions[0].kind for e in corpus.examples[:3]] == ["opinion", "request", "opinion"]
    assert ["Export the project as JSON" in problem.detail for problem in corpus.problems] == [True]


def test_label_studio_choices_for_the_whole_text_are_no_regions(load):
    task = {"text": "Good tea, bad mug.", "label": [marked(5, 8, "POS"), marked(14, 17, "NEG")]}
    assert (
        brief(
            load(
                json.dumps([{**task, "sentiment": "POS", "category": "Cafe"}, {"text": "We sat."}]), "a.json"
            )
        )
        == TEA
    )


@pytest.mark.parametrize("name", ["export.json", "export.csv"])
def test_of_two_annotators_rows_the_later_annotation_is_taken(load, name):
    tasks = [
        {"id": 1, "annotation_id": 12, "annotator": 2, "text": "Hot tea", "label": [marked(4, 7, "POS")]},
        {"id": 2, "annotation_id": 10, "annotator": 1, "text": "We sat."},
        {"id": 1, "annotation_id": 9, "annotator": 1, "text": "Hot tea", "label": [marked(4, 7, "NEG")]},
        {"id": 3, "text": "Not done"},
    ]
    corpus = load(*flat(tasks, name))
    assert (len(corpus.examples), brief(corpus)) == (2, {"Hot tea": ["tea@4///positive"], "We sat.": []})
    assert corpus.skipped == {OTHER_ANNOTATIONS: 1, records.NEVER_LABELLED: 1}


@pytest.mark.parametrize("gap", ["\n", "\r\n"])
def test_a_region_across_a_line_break_is_kept(load, gap):
    text = f"Poor battery{gap}life"
    task = {"text": text, "label": [marked(5, 17, "NEG", text="battery\\nlife")]}
    assert brief(load(json.dumps([task]), "export.json")) == {text: [f"battery{gap}life@5///negative"]}


def test_doccano(load):
    content = lines(
        {"id": 1, "text": "Good tea, bad mug.", "label": [[5, 8, "positive"], [14, 17, "negative"]]},
        {"id": 2, "text": "We sat.", "label": [], "Comments": []},
    )
    assert brief(load(content, "all.jsonl")) == TEA
    entities = [
        {"id": id, "label": label, "start_offset": start, "end_offset": end}
        for id, (start, end, label) in enumerate([(0, 4, "Opinion"), (5, 8, "Aspect"), (10, 18, "Request")])
    ]
    relations = [{"id": 1, "from_id": 0, "to_id": 1, "type": "positive"}]
    corpus = load(
        lines({"text": "Good tea. Add maps", "entities": entities, "relations": relations}), "a.jsonl"
    )
    assert brief(corpus) == {"Good tea. Add maps": ["tea@5/Good@0//positive", "/Add maps@10//neutral"]}
    assert [mention.kind for mention in corpus.examples[0].mentions] == ["opinion", "request"]


def test_bare_offsets_may_count_utf16_and_are_reported_if_they_cut_a_word(load):
    content = lines(
        {"text": "😡 Cold soup", "label": [[8, 12, "Negative."]]},
        {"text": "😡 Cold buns", "label": [[7, 11, "ＮＥＧ"]]},
        {"text": "Cold teapot", "label": [[5, 8, "neg"]]},
    )
    corpus = load(content, "all.jsonl")
    assert [*brief(corpus).values()] == [[f"{at}///negative"] for at in ("soup@7", "buns@7", "tea@5")]
    assert [(p.place, p.reason) for p in corpus.problems] == [
        ("line 1", records.MOVED),
        ("line 3", records.CUTS_WORD),
    ]


def test_kinds(load):
    corpus = load(
        "text,aspect,opinion,sentiment,Kind\n"
        "Good tea,tea,Good,pos,\n"
        "Charged twice,,Charged twice,neg,Event \n"
        "Add maps,maps,Add,,request\n"
        "Add tea,tea,Add,N/A,Requests\n"
        "Add jam,jam,Add,request,\n"
        "Add buns,buns,Add,negative,request\n"
        "Bad mug,mug,Bad,neg,gripe\n"
        "We sat.,,,,\n"
    )
    assert [[(m.kind, m.sentiment) for m in e.mentions] for e in corpus.examples] == [
        [("opinion", "positive")],
        [("event", "negative")],
        *[[("request", "neutral")]] * 4,
        [],
    ]
    assert [(problem.place, problem.reason) for problem in corpus.problems] == [
        ("line 7", records.MADE_NEUTRAL),
        ("line 8", records.UNKNOWN_KIND),
        ("line 8", records.NOTHING_USABLE),
    ]


def test_a_column_of_kinds_covers_them_unless_it_is_about_something_else(load):
    content = "text,aspect,sentiment,{}\nGood tea,tea,pos,{}\n".format
    assert load(content("kind", "opinion")).coverage.kinds
    assert load(content("sort", "opinion"), columns={"kind": "sort"}).coverage.kinds
    other = load(content("kind", "drinks"))
    assert (other.coverage.kinds, other.problems) == (False, ())
    assert other.notices == ("ignored the column 'kind': it has no opinion, event or request.",)


@pytest.mark.parametrize("name", ["results.jsonl", "results.csv"])
def test_results_keep_their_kinds_as_labels_and_as_predictions(tmp_path, name):
    text = "Charged twice. Add maps."
    mentions = (
        Mention(None, Span.of(text, 0, 13), None, Sentiment.NEGATIVE, kind=Kind.EVENT),
        Mention(Span.of(text, 19, 23), Span.of(text, 15, 18), None, Sentiment.NEUTRAL, kind=Kind.REQUEST),
    )
    quoted = tuple(replace(m, quote=Span.of(text, 0, 24)) for m in mentions)
    write_results(
        tmp_path / name, lambda: [Record(Document(text, quoted), "in.csv", 1, "m", {"kind": "app"})]
    )
    corpus = load_corpus(tmp_path / name)
    assert (corpus.examples[0].mentions, corpus.coverage.kinds) == (mentions, True)
    assert load_predictions(tmp_path / name, corpus, {}).mentions == [mentions]


def test_the_hint_for_unclear_numbers_names_them_all_and_works(load):
    content = "text,aspect,sentiment\nBad mug,mug,1\nA lid,lid,2\nGood tea,tea,3\n"
    with pytest.raises(InputError, match=r"of labels\.csv .* 1=negative,2=neutral,3=positive$"):
        load(content)
    corpus = load(content, sentiment_values={1: "negative", 2: "neutral", 3: "positive"})
    assert [example.mentions[0].sentiment for example in corpus.examples] == [
        "negative",
        "neutral",
        "positive",
    ]
