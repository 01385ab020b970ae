"""Patterns as features."""

import pickle
import random

import pandas
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import seqql
from seqql.sklearn import PatternFeatures

PAIRS = "MINE PATTERNS FROM X WHERE length = 2 HAVING support >= $n"


def test_rows_follow_the_objects_even_empty_and_unseen_ones():
    features = PatternFeatures(PAIRS, {"n": 2}).fit([["a", "b", "c"], ["a", "b"], ["b", "c"], ["a", "b"]])
    assert features.get_feature_names_out().tolist() == ["a -> b", "b -> c"]
    fresh = [["new"], [], ["b", "x", "c"], *[["a", "b"]] * 9, ["a", "b", "c"], []]
    with pytest.warns(seqql.QueryWarning, match="2 empty"):
        matrix = pickle.loads(pickle.dumps(features)).transform(fresh)
    assert matrix.toarray().tolist() == [[0, 0], [0, 0], [0, 1], *[[1, 0]] * 9, [1, 1], [0, 0]]


def test_cells_count_by_the_method_of_the_query():
    features = PatternFeatures("MINE PATTERNS FROM X MATCHING a -> b COUNT BY DISTINCT OCCURRENCES")
    assert features.fit_transform([list("ababab"), list("ba"), list("aab")]).toarray().tolist() == [[3], [0], [1]]


def test_frames_bring_their_times():
    objects = [pandas.DataFrame({"t": [0, gap], "what": ["a", "b"]}) for gap in (1, 9, 2)]
    features = PatternFeatures("MINE PATTERNS FROM X (TIME t, EVENT what) MATCHING a -> b WHERE gap <= 5")
    assert features.fit_transform(objects).toarray().tolist() == [[1], [0], [1]]


def test_a_class_column_picks_the_features_and_is_not_needed_later():
    rows = [("ab", "left"), ("ba", "stayed")] * 2
    objects = [pandas.DataFrame({"time": [1, 2], "event": list(events), "outcome": end}) for events, end in rows]
    features = PatternFeatures("MINE PATTERNS FROM X GROUP BY outcome HAVING growth > 2").fit(objects)
    assert features.get_feature_names_out().tolist() == ["a -> b", "b -> a"]
    assert features.transform([objects[1].drop(columns="outcome")]).toarray().tolist() == [[0, 1]]


def test_a_pipeline_learns_an_order_under_cross_validation():
    shuffler = random.Random(0)
    sequences = [shuffler.sample("abcde", 5) for _ in range(90)]
    labels = [sequence.index("a") < sequence.index("b") for sequence in sequences]
    model = make_pipeline(PatternFeatures(PAIRS, {"n": 5}), LogisticRegression())
    assert cross_val_score(model, sequences, labels, cv=3, error_score="raise").min() > 0.95


@pytest.mark.parametrize(
    ("query", "objects", "message"),
    [
        ("MINE RULES FROM X", [["a"]], "MINE PATTERNS"),
        ("", [["a"]], "MINE PATTERNS"),
        ("MINE PATTERNS FROM X (OBJECT who)", [["a"]], "one object"),
        ("MINE PATTERNS FROM X", pandas.DataFrame({"event": ["a"]}), "one item for each object"),
    ],
)
def test_what_cannot_line_up_with_y_is_refused(query, objects, message):
    with pytest.raises(seqql.Error, match=message):
        PatternFeatures(query).fit(objects)
