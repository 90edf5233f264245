"""Every committed recipe, and every variant that a study trains, is one that `train` accepts."""

import pytest
from dabs import common as dabs
from dot import common as dot
from runs import RECIPES

from aspectra import InputError
from aspectra.corpora import BENCHMARKS
from aspectra.train.recipe import read_recipe


@pytest.mark.parametrize(
    "path", sorted(RECIPES.rglob("*.toml")), ids=lambda path: str(path.relative_to(RECIPES))
)
def test_a_recipe_names_splits_that_exist(path):
    recipe = read_recipe(path, {})
    assert recipe.method == {"dabs": "dabs", "dot": "dot"}.get(path.relative_to(RECIPES).parts[0], "spans")
    named = (s.data for s in recipe.sources if not s.soft and not (RECIPES.parents[1] / s.data).is_file())
    assert all("train" in BENCHMARKS[name].splits for name in named)
    assert all("test" in BENCHMARKS[name].splits for name in recipe.selection.watch)


@pytest.mark.parametrize("method", [dabs, dot])
def test_the_variants_of_a_study_all_differ(method):
    assert len({method.small(name).read(0).model for name in method.VARIANTS}) == len(method.VARIANTS)


@pytest.mark.parametrize(
    "change", [{"sources": [{"data": "lap14", "style": "own"}]}, {"selection.styles": [{"default": 1}]}]
)
def test_only_spans_has_styles(change):
    with pytest.raises(InputError, match="The method 'dabs' has no styles"):
        read_recipe(None, {"method": "dabs", **change})
