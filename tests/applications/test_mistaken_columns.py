"""A column or a value that would be stored without doing what its user meant."""

import datetime as dt

import pytest
from helpers import cli

import salton


def test_a_body_beside_a_title_is_not_left_unsearched_in_silence(index, caplog):
    index.add([{"id": "a", "title": "Lamp", "description": "warm light"}])
    assert "to search it, pass text='description'" in caplog.text


def test_an_update_by_a_columns_old_name(index, caplog):
    index.add([{"id": "a", "text": "warm light", "Price": 1}])
    index.update([{"id": "a", "description": "cold beam"}])
    assert "to change what is searched, update 'text'" in caplog.text
    with pytest.raises(salton.InputError, match="did you mean 'Price'"):
        index.update([{"id": "a", "price": 2}])


def test_a_value_from_the_command_line_takes_its_fields_type(index):
    index.add([{"id": "a", "text": "x", "added": dt.date(2020, 1, 1), "zip": "007", "cost": 1.5}])
    cli("update", index.path, "a", "--set=added=2025-01-02", "--set=zip=12345", "--set=cost=2")
    assert repr(index.get("a").fields) == repr(
        {"added": dt.date(2025, 1, 2), "zip": "12345", "cost": 2.0}
    )
    assert "holds date values" in cli("update", index.path, "a", "--set=added=x", status=1).stderr


def test_reembedding_asks_an_embedder_of_the_same_name_again():
    def embedder(vector):
        return salton.Embedder(lambda texts, role: [vector] * len(texts), name="mine")

    with salton.create(None, model=embedder([1, 0])) as index:
        index.add([{"id": "a", "text": "x"}])
        index.reembed(embedder([0, 1]))
        assert index.vectors(["a"]).tolist() == [[0, 1]]
