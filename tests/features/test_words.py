"""Text in scripts that put no spaces between words."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from pyagc.features.blocks import TextBlock
from pyagc.features.words import split_words
from pyagc.utils.state import State
from tests.features.test_transformer import GROUP, read
from tests.io.tables.reading import roles_of

TOPICS = {
    "Thai": ("แมว สุนัข ช้าง กระต่าย ปลาทอง", "รถไฟ เครื่องบิน เรือ จักรยาน ถนน"),
    "Khmer": ("ឆ្មា ឆ្កែ ដំរី ទន្សាយ ត្រី", "រថភ្លើង យន្តហោះ ទូក កង់ ផ្លូវ"),
    "kana": ("ねこ いぬ うさぎ きつね たぬき", "バス タクシー トラック ボート バイク"),
}


@pytest.mark.parametrize("script", TOPICS)
def test_text_without_spaces_gives_its_topics(script):
    rng = np.random.default_rng(0)
    graph = read({"post": ["".join(rng.choice(TOPICS[script][g].split(), 10)) for g in GROUP]})
    assert roles_of(graph)["post"] == "text"
    found = KMeans(2, n_init=3, random_state=0).fit_predict(graph.features)
    assert adjusted_rand_score(GROUP, found) == 1


def test_long_names_of_categories_stay_categories():
    names = np.array([topic.replace(" ", "") for topic in TOPICS["Thai"]])
    assert roles_of(read({"branch": names[GROUP]}))["branch"] == "category"


def test_letters_keep_their_marks_and_older_models_their_whole_runs():
    assert split_words(["tea สุนัขดี"]).to_pylist() == [["tea", "สุนัข", "นัขดี"]]
    assert TextBlock(State({"kind": "text"}))._lists(["สุนัขดี"]).to_pylist() == [["สุนัขดี"]]
