"""The catalogue of what can be asserted of a person or a project. A policy's `attributes` extend it."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Annotated

from msgspec import Meta, Struct

from memvouch.model.fields import Name


class Values(StrEnum):
    """How many values an attribute has at a time, which decides what outdates one."""

    ONE = "one"
    """Another value outdates it."""
    FEW = "few"
    """Another value outdates it if the words say that it is a replacement."""
    MANY = "many"
    """It stays until it is itself denied."""


class Attribute(Struct, frozen=True, forbid_unknown_fields=True):
    """Something that has a value, such as a home or a plan.

    An attribute that a policy adds is read only from sentences that have its name or one of its `words`, such
    as "My shoe size is 43". One with the name of a built-in attribute replaces that whole entry.
    """

    words: tuple[Name, ...] = ()
    """What people call it."""
    values: Values = Values.ONE
    """How many values it has at a time. With `one`, another value outdates it. With `few`, only a value that is
    worded as a replacement does. With `many`, a value stays until it is denied."""
    standing: bool = False
    """It bears on requests that share no word with it."""
    days: Annotated[float, Meta(gt=0, le=36_500)] | None = None
    """How long a value can be taken for true before it is worth confirming. None is for ever."""
    answered_by: tuple[Name, ...] = ()
    """Other attributes whose values also answer a question about this one."""
    follows: tuple[Name, ...] = ()
    """Other attributes whose stated replacement outdates this one too, as a move does a delivery address."""


Catalogue = Mapping[str, Attribute]

OPEN = frozenset({"amount", "date", "version", "status", "who", "place", "choice"})
"""Attributes that mean nothing without a topic: the amount of what, the date of what."""

WISHES = ("reply_style", "constraint")
"""Attributes whose value is a whole wish."""

_ONE, _FEW, _MANY = Values
_YEAR = 365


def _entry(
    words: str,
    values: Values,
    days: float | None,
    *,
    standing: bool = False,
    answered_by: str = "",
    follows: str = "",
) -> Attribute:
    return Attribute(
        tuple(words.split(", ")), values, standing, days, tuple(answered_by.split()), tuple(follows.split())
    )


CATALOGUE: Catalogue = {
    "name": _entry("name, called", _ONE, None, standing=True),
    "pronouns": _entry("pronouns", _ONE, None, standing=True),
    "age": _entry("age, how old", _ONE, _YEAR, answered_by="birthday"),
    "birthday": _entry("birthday, date of birth", _ONE, None),
    "home": _entry("home, live, address, city", _ONE, 2 * _YEAR, answered_by="delivery_address"),
    "hometown": _entry("hometown, born, grew up", _ONE, None),
    "timezone": _entry("time zone, timezone", _ONE, _YEAR, standing=True, answered_by="home"),
    "speaks": _entry("speak, languages", _MANY, None, answered_by="reply_language"),
    "employer": _entry("employer, company, work for", _ONE, 2 * _YEAR, answered_by="workplace job"),
    "job": _entry("job, role, occupation", _ONE, 2 * _YEAR, answered_by="employer"),
    "workplace": _entry("workplace, office, desk", _ONE, _YEAR, answered_by="employer"),
    "work_hours": _entry("working hours, shift", _ONE, _YEAR),
    "manager": _entry("manager, boss", _ONE, _YEAR),
    "team": _entry("team, department", _ONE, _YEAR),
    "income": _entry("income, salary, pay", _ONE, _YEAR),
    "school": _entry("school, university, college", _ONE, _YEAR),
    "studies": _entry("studies, degree, course", _FEW, _YEAR, answered_by="school"),
    "relationship": _entry("marital status, married, single", _ONE, 2 * _YEAR, answered_by="partner"),
    "partner": _entry("partner, wife, husband", _ONE, 2 * _YEAR, answered_by="relationship"),
    "child": _entry("children, son, daughter", _MANY, None),
    "pet": _entry("pet, dog, cat", _MANY, 3 * _YEAR),
    "car": _entry("car, vehicle, drive", _ONE, 3 * _YEAR),
    "phone_model": _entry("phone, handset", _ONE, 2 * _YEAR),
    "computer": _entry("computer, laptop", _ONE, 2 * _YEAR, answered_by="os"),
    "commute": _entry("commute, get to work", _ONE, _YEAR),
    "rent": _entry("rent", _ONE, _YEAR),
    "allergy": _entry("allergy, intolerance", _MANY, None, standing=True, answered_by="diet"),
    "diet": _entry("diet, eat", _FEW, 2 * _YEAR, standing=True, answered_by="allergy"),
    "condition": _entry("health, condition, diagnosis", _MANY, 2 * _YEAR, standing=True),
    "medication": _entry("medication, prescription, dose", _MANY, _YEAR, standing=True),
    "access_need": _entry("accessibility, disability", _MANY, None, standing=True),
    "weight": _entry("weight, weigh", _ONE, 180),
    "doctor": _entry("doctor, GP", _FEW, 2 * _YEAR),
    "like": _entry("like, dislike, taste", _MANY, 2 * _YEAR, answered_by="hobby"),
    "hobby": _entry("hobby, free time", _MANY, 2 * _YEAR, answered_by="like"),
    "gym": _entry("gym", _ONE, _YEAR),
    "bank": _entry("bank", _ONE, 3 * _YEAR),
    "drink": _entry("usual drink, coffee order", _ONE, _YEAR),
    "seat": _entry("seat, window or aisle", _ONE, 2 * _YEAR),
    "delivery_address": _entry(
        "delivery address, deliver, ship", _ONE, _YEAR, answered_by="home", follows="home"
    ),
    "billing_address": _entry("billing address", _ONE, _YEAR, answered_by="home"),
    "email": _entry("email address, email", _ONE, 2 * _YEAR),
    "phone": _entry("phone number, mobile", _ONE, 2 * _YEAR),
    "contact_channel": _entry("contact, reach", _ONE, _YEAR, standing=True),
    "contact_time": _entry("time to call, available", _ONE, _YEAR, standing=True),
    "plan": _entry("plan, subscription, tier", _ONE, _YEAR),
    "payment_method": _entry("payment method, card, pay", _ONE, _YEAR),
    "billing_cycle": _entry("billing cycle, billed", _ONE, _YEAR),
    "reply_language": _entry("language", _ONE, None, standing=True, answered_by="speaks"),
    "units": _entry("units, currency", _FEW, None, standing=True),
    "reply_style": _entry("style, tone, format", _MANY, None, standing=True),
    "constraint": _entry("limit, requirement", _MANY, 2 * _YEAR, standing=True),
    "code_language": _entry("programming language", _FEW, _YEAR),
    "framework": _entry("framework, stack", _FEW, _YEAR),
    "database": _entry("database", _ONE, _YEAR),
    "hosting": _entry("hosting, deploy, cloud", _ONE, _YEAR),
    "package_manager": _entry("package manager", _ONE, _YEAR),
    "test_runner": _entry("test runner, test framework", _ONE, _YEAR),
    "ci": _entry("CI, pipeline", _ONE, _YEAR),
    "editor": _entry("editor, IDE", _ONE, _YEAR),
    "os": _entry("operating system, OS", _ONE, _YEAR, answered_by="computer"),
    "branch": _entry("branch", _ONE, 180),
    "amount": _entry("how much, how many", _ONE, 90),
    "date": _entry("when, date, deadline", _ONE, 90),
    "version": _entry("version", _ONE, 180),
    "status": _entry("status", _ONE, 30),
    "who": _entry("who", _ONE, _YEAR),
    "place": _entry("where", _ONE, 180),
    "choice": _entry("which", _ONE, _YEAR),
}


def catalogue_with(added: Catalogue) -> Catalogue:
    """Return the catalogue with a policy's attributes. One of the same name takes the built-in one's place."""
    return {**CATALOGUE, **added} if added else CATALOGUE
