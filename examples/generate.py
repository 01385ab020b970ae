"""Write the example data: seeded noise with patterns planted in it.

python examples/generate.py [FOLDER]
"""

import csv
import sys
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from pathlib import Path
from random import Random

Rows = Iterator[tuple[object, ...]]
START = datetime(2026, 1, 5)


def minutes(random: Random, least: float, most: float) -> timedelta:
    return timedelta(seconds=round(60 * random.uniform(least, most)))


def days(random: Random, least: float, most: float) -> timedelta:
    return minutes(random, least * 1440, most * 1440)


def shop(random: Random) -> Rows:
    """Most customers whose retry fails and who then contact support cancel."""
    yield "customer", "ts", "action", "amount", "plan", "outcome"
    for customer in range(1, 301):
        plan = random.choice(["basic", "basic", "plus"])
        now = START + days(random, 0, 30)
        rows: list[tuple[datetime, str, object]] = []
        for _ in range(random.randint(1, 3)):
            actions = ["login", *random.choices(["view", "search"], k=random.randint(1, 2))]
            trouble = []
            if random.random() < 0.6:
                actions += ["add to cart", "payment_failed" if random.random() < 0.35 else "payment_ok"]
            if actions[-1] == "payment_failed":
                trouble = random.choices(
                    [
                        ["retry", "contact_support", "cancel"],
                        ["retry", "contact_support", "refund"],
                        ["retry", "payment_ok"],
                        ["update_card", "payment_ok"],
                    ],
                    [10, 2, 4, 6],
                )[0]
            elif random.random() < 0.04:
                trouble = [random.choice(["cancel", "contact_support"])]
            amount = random.randint(5, 120)
            for action in actions + trouble:
                now += minutes(random, 30, 900) if action in trouble else minutes(random, 1, 10)
                rows.append((now, action, amount if action.startswith("payment") else None))
            if "cancel" in trouble:
                break
            now += days(random, 4, 15)
        outcome = "left" if rows[-1][1] == "cancel" else "stayed"
        yield from ((f"c{customer:03}", *row, plan, outcome) for row in rows)


def alarms(random: Random) -> Rows:
    """Two faults each set off a second alarm on the same switch, within a minute."""
    yield "switch", "ts", "alarm"
    noise = ["door_open", "clock_drift", "high_load", "login_failed", "packet_loss", "overheat"]
    planted = [("link_down", "packet_loss", 0.9), ("fan_failure", "overheat", 0.7)]
    for number in range(1, 7):
        rows = [(START + days(random, 0, 2), random.choice(noise)) for _ in range(200)]
        for cause, effect, chance in planted:
            for _ in range(25):
                now = START + days(random, 0, 2)
                rows.append((now, cause))
                if random.random() < chance:
                    rows.append((now + minutes(random, 0.1, 0.9), effect))
        yield from ((f"sw{number}", *row) for row in sorted(rows))


def stocks(random: Random) -> Rows:
    """When acme rises, bolt mostly rises on the next business day and core falls two business days after that."""
    yield "day", "move"
    calendar = (date(2024, 1, 1) + timedelta(count) for count in range(731))
    open_days = [day for day in calendar if day.weekday() < 5]
    moves = {
        (index, stock): random.choice(["rise", "fall"])
        for index in range(len(open_days))
        for stock in ["acme", "bolt", "core", "dyna"]
        if random.random() < 0.3
    }
    for index in range(len(open_days) - 3):
        if moves.get((index, "acme")) == "rise" and random.random() < 0.8:
            moves[index + 1, "bolt"], moves[index + 3, "core"] = "rise", "fall"
    yield from ((open_days[index], f"{stock}_{move}") for (index, stock), move in sorted(moves.items()))


def patients(random: Random) -> Rows:
    """Patients who are discharged straight from intensive care often come back within a month."""
    yield "patient", "ts", "activity", "age"
    for patient in range(1, 251):
        age = random.randint(20, 90)
        now = START + days(random, 0, 120)
        stay = random.choices([[], ["ward"], ["intensive_care", "ward"], ["intensive_care"]], [3, 4, 2, 2])[0]
        tests = random.sample(["blood_test", "x_ray", "ecg", "antibiotics"], random.randint(1, 3))
        for activity in ["arrival", "triage", *tests, *stay, "discharge"]:
            now += days(random, 0.5, 3) if activity in (*stay[1:], "discharge") else minutes(random, 5, 90)
            yield f"p{patient:03}", now, activity, age
        if random.random() < (0.75 if stay == ["intensive_care"] else 0.08):
            yield f"p{patient:03}", now + days(random, 2, 18), "readmission", age


GENRES = {"physics": "science", "biology": "science", "scifi": "fiction", "crime": "fiction", "cooking": "hobbies"}


def bookshop(random: Random) -> Rows:
    """A male student who buys an expensive physics book buys a bargain sci-fi book within a month."""
    yield "customer", "day", "item", "genre", "price", "sex", "job"
    for customer in range(1, 501):
        sex, job = random.choice(["female", "male"]), random.choice(["student", "teacher", "retired"])
        bought = [
            (random.randrange(330), random.choice(["book", "book", "magazine"]), random.choice(list(GENRES)), price)
            for price in random.choices(["low", "high"], k=random.randint(1, 4))
        ]
        if random.random() < 0.5:
            day = random.randrange(330)
            bought.append((day, "book", "physics", "high"))
            if (sex, job) == ("male", "student"):
                bought.append((day + random.randint(1, 28), "book", "scifi", "low"))
        for day, *purchase in sorted(bought):
            yield f"b{customer:03}", START.date() + timedelta(day), *purchase, sex, job


def book_kinds(random: Random) -> Rows:
    yield "child", "parent"
    yield from GENRES.items()
    yield from [("science", "nonfiction"), ("hobbies", "nonfiction")]


def plant(random: Random) -> Rows:
    """A fast pump against a shut valve mostly raises the alarm two steps later."""
    yield "t", "pump", "valve", "alarm"
    states = [(random.choice(["off", "slow", "fast"]), random.choice(["open", "shut"])) for _ in range(1000)]
    for step, state in enumerate(states):
        chance = 0.9 if step >= 2 and states[step - 2] == ("fast", "shut") else 0.05
        yield step + 1, *state, "on" if random.random() < chance else "off"


def main(folder: Path) -> None:
    for table in (shop, alarms, stocks, patients, bookshop, book_kinds, plant):
        with (folder / f"{table.__name__}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows(table(Random(table.__name__)))


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
