"""Each example finds what the generator planted."""

import runpy
from pathlib import Path

import pytest

import seqql
from seqql.cli.help import TOPICS
from seqql.cli.main import main

pytestmark = pytest.mark.usefixtures("examples")


def rows_of(name):
    return seqql.query(Path(f"{name}.seqql").read_text()).to_dicts()


def test_the_data_is_what_the_generator_writes(tmp_path):
    runpy.run_path("generate.py")["main"](tmp_path)
    written = {path.name: path.read_bytes() for path in tmp_path.glob("*.csv")}
    assert len(written) == 7
    assert written == {path.name: path.read_bytes() for path in Path().glob("*.csv")}


def test_the_queries_are_formatted():
    assert main(["fmt", "--check", *map(str, Path().glob("*.seqql"))]) == 0


def test_shop_churn():
    patterns = [row["pattern"] for row in rows_of("shop_churn")]
    assert "payment_failed -> retry -> contact_support -> cancel" in patterns[:2]


def test_telecom_alarms():
    confidences = {(row["antecedent"], row["consequent"]): row["confidence"] for row in rows_of("telecom_alarms")}
    planted = {("link_down", "packet_loss"): 0.9, ("fan_failure", "overheat"): 0.7}
    assert confidences == pytest.approx(planted, abs=0.08)


def test_stock_moves():
    [row] = rows_of("stock_moves")
    assert (row["x"], row["y"]) == ("bolt_rise", "core_fall")
    assert row["frequency"] == pytest.approx(0.8, abs=0.1)


def test_patient_paths():
    best = rows_of("patient_paths")[0]
    assert best["antecedent"] == "intensive_care -> discharge"
    assert best["confidence"] == pytest.approx(0.75, abs=0.15)


def test_bookshop():
    best = rows_of("bookshop")[0]
    assert best["profile"] == "job=student, sex=male"
    assert best["antecedent"] == "book[genre=physics, price=high]"
    assert best["consequent"] == "book[genre=scifi, price=low]"


def test_bookshop_taxonomy():
    assert "physics -> scifi" in [row["pattern"] for row in rows_of("bookshop_taxonomy")]


def test_plant_dependencies():
    best = rows_of("plant_dependencies")[0]
    assert "pump=fast" in best["antecedent"] and "valve=shut" in best["antecedent"]
    assert best["consequent"].startswith("alarm=")


def test_embedding(capsys):
    runpy.run_path("embedding.py")
    printed = capsys.readouterr().out
    assert "home -> product -> cart -> pay" in printed
    assert printed.count("refused:") == 2


def test_every_example_in_the_help_runs():
    with seqql.connect() as connection:
        for topic, (_, example) in TOPICS.items():
            result = connection.execute(example)
            assert len(result) > 0 or not result.columns, topic
