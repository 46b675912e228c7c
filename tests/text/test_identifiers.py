import pytest

from memvouch.text.identifiers import declared, mentions_in, without_identifiers


def named(text):
    return [f"{kind} {value}".strip() for kind, value in mentions_in(text).named]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("order id: 123", ["order 123"]),
        ("Where is order #123?", ["order 123"]),
        ("my Order Number is A-5521, thanks", ["order A5521"]),
        ("order_id=88120", ["order 88120"]),
        ("**Order ID:** 112-3456789-1234567", ["order 11234567891234567"]),
        ("order 17 is late", ["order 17"]),
        ("Order 17 arrives on Friday", ["order 17"]),
        ("order no. 2024", ["order 2024"]),
        ("any news on ORD-7?", ["order 7"]),
        ("and #123?", ["123"]),
        ("PAY-481 is blocked", ["PAY481"]),
        ("orders 17 and 18", ["order 17", "order 18"]),
        ("order 17, 3 chairs", ["order 17"]),
        ("invoice INV-2026-001 for order 9", ["invoice 2026001", "order 9"]),
        ("booking reference X7K2LP", ["booking X7K2LP"]),
        ("PR 412 fixes issue #399", ["pull_request 412", "ticket 399"]),
        ("see https://git.example/shop/pull/412", ["pull_request 412"]),
        ("el número de pedido es 4471", ["order 4471"]),
        ("Meine Bestellnummer lautet 4471.", ["order 4471"]),
        ("ma commande n° 4471", ["order 4471"]),
        ("my bestelling 4471", ["order 4471"]),
        ("我的订单号是４４７１，还没到", ["order 4471"]),
        ("phone 555-010-2233, order id 9921", ["order 9921"]),
    ],
)
def test_identifiers_are_found_as_people_type_them(text, expected):
    assert named(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "I'd like to order 20 chairs",
        "Order 2 pizzas for tonight",
        "we will issue 3 refunds",
        "the order was 120 dollars",
        "the invoice is 450",
        "ticket $45",
        "my order 3 days ago",
        "my order 12/05/2026 is late",
        "the booking 2026-03-02",
        "account id: 7159317502",
        "account #55120",
        "my phone number is 7159317502",
        "zip code 52056",
        "apt #12",
        "you are my #1 fan",
        "color: #333333 and #ffcc00",
        "UTF-16 and SHA-256",
        "The number is on your receipt, e.g. order #12345.",
        "```\norder = 15\n```",
        "the border 1200 is wide",
    ],
)
def test_other_numbers_are_not_identifiers(text):
    assert named(text) == []


@pytest.mark.parametrize(
    "text",
    ["account id: 4iqmzql1vz", "call +44 7700 900655", "(715) 931-7502", "it cost $1200", "back in 2019 I think, or so",
     "ann1990@mail.example", "1916 primrose ave, raleigh, ca 52056"],
)  # fmt: skip
def test_what_is_plainly_something_else_cannot_answer_for_an_order_number(text):
    assert mentions_in(text).loose == ()


def test_a_question_lists_the_numbers_that_it_asks_for_in_its_order():
    assert mentions_in("May I have your phone number and order ID?").asked == ("phone", "order")


def test_a_declared_identifier_has_the_form_of_one_that_was_read():
    assert declared({"order_id": "ord-7", "colour": "red"}) == list(mentions_in("order 7").named)


def test_the_rest_of_a_question_is_kept():
    assert without_identifiers("Was order #123 refunded?").split() == ["Was", "refunded?"]
