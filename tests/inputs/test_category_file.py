import pytest

from aspectra import InputError
from aspectra.inputs.category_file import read_categories


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "# ours\nprice: cost, value\n\nfit\n"),
        ("a.yaml", "- price: cost, value\n- fit\n"),
        ("a.csv", 'Name,Description\nprice,"cost, value"\nfit,\n'),
        ("a.csv", "price;cost, value\nfit\n"),
        ("a.tsv", "price\tcost, value\nfit\n"),
        ("a.json", '{"price": "cost, value", "fit": null}'),
    ],
)
def test_names_with_optional_descriptions(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert read_categories(str(tmp_path / name)) == {"price": "cost, value", "fit": None}


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
@pytest.mark.parametrize("content", ["price, delivery, quality\n", "price;delivery;quality"])
def test_names_on_one_line(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert read_categories(str(tmp_path / name)) == dict.fromkeys(["price", "delivery", "quality"])


def test_deep_nesting_is_refused(tmp_path):
    (tmp_path / "a.json").write_text("[" * 100_000 + "]" * 100_000)
    with pytest.raises(InputError, match="list of names"):
        read_categories(str(tmp_path / "a.json"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n", "no category"),
        ('{"a": 1}', "list of names"),
        ('{"a": ', "not valid JSON"),
        ("price,cost\nfit,size\n", "could be several names"),
    ],
)
def test_bad_files_are_refused(tmp_path, content, message):
    (tmp_path / "a.txt").write_text(content)
    with pytest.raises(InputError, match=message):
        read_categories(str(tmp_path / "a.txt"))
