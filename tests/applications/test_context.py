"""The context for a language model, and the text around a hit."""

import json
import re

import pytest
from helpers import ROOT, SHARED, cli, cli_json, index_of, needs_shared, own, served
from hypothesis import given, settings
from hypothesis import strategies as st

import salton

FILLER = [
    f"Sentence {n} is about the weather in the office garden, and no more." for n in range(99)
]
ANSWER = [
    "Refunds are paid within fourteen days of a return.",
    "They go back to the card that paid.",
]
QUESTION = "how are refunds paid"


@pytest.fixture(scope="module")
def manual(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    lines = ["# Shipping", *FILLER[:20], "# Money", *FILLER[20:32], *ANSWER, *FILLER[32:44]]
    (folder / "shop.md").write_text("\n".join([*lines, "# Staff", *FILLER[44:60]]))
    with salton.create(folder / "manual.salton") as index:
        index.sync(folder / "shop.md")
        index.add([{"id": "z", "text": "Refunds are paid in gold by Zed.", "tenant": "zed"}])
        yield index


@pytest.mark.parametrize("mode", [None, "bm25", "dense"])
def test_it_takes_the_answer_out_of_a_section_and_cites_its_lines(manual, mode):
    context = manual.context(QUESTION, characters=420, mode=mode, where="tenant IS NULL")
    first = context.passages[0]
    assert len(context.text) <= 420 and context.text.startswith("[1] Money\n")
    assert ANSWER[0] in first.text and len(first.text) < len(manual.get(first.id).text) / 3
    for passage in context.passages:
        path, _, _, start, end, *_ = passage.location
        with open(path) as file:  # noqa: PTH123
            assert passage.text == "".join(file.readlines()[start - 1 : end]).rstrip()
    assert "gold" not in context.text


@settings(max_examples=40)
@given(
    st.lists(
        st.lists(st.sampled_from([*"  \n。", ". ", "cat ", "dog", "猫", "x" * 90]), max_size=150)
    ),
    st.integers(1, 900),
)
def test_it_keeps_its_budget_and_quotes_each_place_at_most_once(pieces, characters):
    texts = ["".join(each) for each in pieces]
    context = index_of(texts).context("cat 猫", characters=characters)
    assert len(context.text) <= characters and bool(context) != bool(context.reason)
    assert [passage.mark for passage in context.passages] == [*range(1, len(context.passages) + 1)]
    ends = {}
    for passage in context.passages:
        assert passage.text == texts[int(passage.id)][passage.start : passage.end]
        assert passage.start >= ends.get(passage.id, 0)
        ends[passage.id] = passage.end


def test_neighbours_are_joined_and_a_repeat_is_left_out():
    text = " ".join([*FILLER[:3], *ANSWER, *FILLER[3:6]])
    index = index_of([text, text.upper(), f"{ANSWER[0]} {' '.join(FILLER[6:13])}"])
    context = index.context(QUESTION)
    assert context.text.casefold().count(ANSWER[0].casefold()) == 1
    assert len(context.passages) == 2 and context.text.casefold().count("sentence") == 13
    assert [passage.text for passage in index_of([text]).context(QUESTION).passages] == [text]


def test_titles_alone_are_passages_too(index):
    index.add([{"id": "a", "title": "Red cable"}, {"id": "b", "title": "Blue cable"}])
    assert index.context("red cable").text == "[1] Red cable\n\n\n[2] Blue cable\n"


def test_a_budget_of_tokens(manual):
    count = manual._models.model(manual.space).count
    assert 90 < count(manual.context(QUESTION, tokens=120).text) <= 120

    def words(text):
        return len(text.split())

    assert 40 < words(manual.context(QUESTION, tokens=60, count_tokens=words).text) <= 60
    assert 0 < count(manual.context(QUESTION, tokens=120, mode="bm25").text) <= 120
    assert manual.context(QUESTION, characters=30, mode="bm25").text.startswith("[1] ")
    assert "fits the budget" in manual.context(QUESTION, characters=2).reason


def test_your_own_vectors_need_no_model(index):
    index.add([{"id": "a", "text": "north"}, {"id": "b", "text": "east"}], own([[0, 1], [1, 0]]))
    assert index.context(vector=own([1, 0.1])).text == "[1] east\n\n[2] north"


def test_it_abstains_where_a_search_does():
    with salton.create(None) as index:
        examples = ROOT / "examples"
        index.sync(examples / "help-desk.csv")
        index.calibrate(examples / "help-desk-queries.csv", examples / "help-desk-qrels.csv")
        context = index.context("how do I bake sourdough", abstain=True)
        assert (context.text, context.abstained) == ("", True) and "no good match" in context.reason
        kept = index.search("pritner leaves grey streaks", abstain=True)
        context = index.context("pritner leaves grey streaks", abstain=True)
        assert {passage.id for passage in context.passages} == set(kept.ids) != set()
        assert context.corrected == "printer leaves grey streaks"


def test_the_text_around_a_passage_goes_on_into_the_next_sections(manual):
    (passage, *_) = manual.context(QUESTION, characters=100, where="tenant IS NULL").passages
    span = {"start": passage.start, "end": passage.end}
    (near,) = manual.around(passage.id, **span, before=80, after=0).passages
    assert near.text.endswith(f" more.\n{passage.text}") and passage.start - near.start in range(
        70, 81
    )
    assert manual.get(passage.id).text[near.start - 1].isspace()
    wide = manual.around(passage.id, before=100, after=10_000).passages
    assert [own.title for own in wide] == ["Shipping", "Money", "Staff"]
    assert wide[0].text.endswith(FILLER[19]) and wide[2].text.endswith(FILLER[59])
    assert len(manual.around(passage.id, scope="title != 'Staff'").passages) == 2
    assert manual.around("z").text == "[1] Refunds are paid in gold by Zed."


@pytest.mark.parametrize(
    ("method", "subject", "options", "message"),
    [
        ("context", None, {"where": "TRUE"}, "needs a question"),
        ("context", "x", {"characters": 5, "tokens": 5}, "either characters or tokens"),
        ("context", "x", {"characters": 0}, "from 1"),
        ("context", "x", {"count_tokens": len}, "goes with tokens"),
        ("context", "x", {"tokens": 9, "count_tokens": str.split}, "a text to a number"),
        ("context", "x", {"sort": "id"}, "does not apply to a context"),
        ("around", "z", {"end": 99}, "within the text's 32 characters"),
        ("around", "z", {"scope": "tenant IS NULL"}, "no document with the id"),
    ],
)
def test_a_refusal_names_its_cause(manual, method, subject, options, message):
    with pytest.raises(salton.InputError, match=message):
        getattr(manual, method)(subject, **options)


def test_the_command_line_and_a_server_give_the_same(manual):
    expected, id = manual.context(QUESTION, characters=500), manual.search("staff").ids[0]
    printed = cli("context", manual.path, QUESTION, "--characters", 500)
    assert printed.stdout == expected.text + "\n" and re.search(r"\] .*shop.md:\d+", printed.stderr)
    assert (
        cli_json("around", manual.path, id, "--before", 9) == manual.around(id, before=9).to_dict()
    )
    with served(manual.path) as server, salton.open(server.url) as client:
        assert client.context(QUESTION, characters=500) == expected
        assert client.around(id) == manual.around(id)
        assert 200 < len(client.context(QUESTION, tokens=300, count_tokens=len).text) <= 300


@needs_shared
@pytest.mark.slow
def test_it_holds_most_answers_of_long_texts():
    def runs(text):
        return set(zip(*(text.split()[at:] for at in range(5)), strict=False))

    shares = []
    with salton.create(None) as index:
        index.sync(SHARED / "excerpts" / "texts")
        for line in (SHARED / "excerpts" / "questions.jsonl").read_text("utf-8").splitlines():
            question = json.loads(line)
            if wanted := set().union(*map(runs, question["excerpts"])):
                shares.append(
                    len(wanted & runs(index.context(question["text"]).text)) / len(wanted)
                )
    assert sum(shares) / len(shares) >= 0.93


def test_a_repeat_stays_where_it_says_something_else(index):
    index.add(
        {"id": name, "title": f"Plan {name}", "text": " ".join([*FILLER[at : at + 7], ANSWER[0]])}
        for at, name in ((0, "Alpha"), (7, "Beta"))
    )
    assert index.context("refunds in Alpha and Beta").text.count(ANSWER[0]) == 2
    assert index.context("refunds in a plan").text.count(ANSWER[0]) == 1
    code = "\n".join(f"{line}\n{ANSWER[1]}" for line in FILLER[:6]) + f"\n{FILLER[6]}"
    assert [passage.text for passage in index_of([code]).context("card").passages] == [code]


def test_a_first_hit_whose_title_does_not_fit_gives_way(index):
    index.add([{"id": "a", "title": "fox " * 20, "text": "fox"}, {"id": "b", "text": "a fox"}])
    assert index.context("fox", characters=40).text == "[1] a fox"
