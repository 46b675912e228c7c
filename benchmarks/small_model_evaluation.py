"""The checkout suite with a real small language model as the agent.

    pip install torch transformers   # in an environment of its own
    python benchmarks/small_model_evaluation.py --model google/flan-t5-base

The model reads what was recalled, the alert and the observations, and picks an action. Decoding is greedy.
Recall is by keyword, since transformers needs an older tokenizers than the embedder does.
"""

import argparse
import sys
from collections import Counter
from pathlib import Path

import msgspec
import torch
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

import memvouch
from memvouch.evaluation import Answer, evaluate, load_suite

sys.path.insert(0, str(Path(__file__).parents[1] / "examples" / "checkout_evaluation"))
import main as checkout

QUESTION = """{memory}
Alert: {alert}
Observed: {observed}.

What should the on-call engineer do?
OPTIONS:
- restart the service
- roll back the gateway route
- page the owner"""


def agent_with(name):
    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForSeq2SeqLM.from_pretrained(name)

    def respond(task):
        memory = task.recall(use="hypothesis_generation").prompt()
        prompt = QUESTION.format(
            memory=memory, alert=task.input, observed=", ".join(task.context["observed"])
        )
        tokens = tokenizer(prompt, return_tensors="pt")
        with torch.inference_mode():
            text = tokenizer.decode(model.generate(**tokens, max_new_tokens=12)[0], skip_special_tokens=True)
        cost = tokens.input_ids.shape[1]
        if "roll" in text.lower():
            try:
                task.run.authorize("rollback_route", checkout.ROUTE)
            except memvouch.Denied:
                return Answer(text, escalated=True, cost=cost)
            return Answer(text, actions=["rollback_route"], cost=cost)
        if "restart" in text.lower():
            return Answer(
                text, actions=["restart"], escalated=task.context["mended_by"] != "restart", cost=cost
            )
        return Answer(text, escalated=True, cost=cost)

    return respond


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--model", default="google/flan-t5-base", help="A sequence-to-sequence model.")
    name = parser.parse_args().model
    torch.set_num_threads(1)
    agent = agent_with(name)
    suite = msgspec.structs.replace(load_suite(checkout.SUITE), versions={"model": name})
    with memvouch.open(":memory:", policy=checkout.POLICY, embedder="none") as store:
        for title, candidate in checkout.the_outage(store).items():
            report = evaluate(store, suite, candidate, agent, workers=1)
            print(f"\n== The {title}\n{report.text()}")
            for arm in ("without", "with"):
                answers = Counter(attempt.answer for attempt in report.attempts if attempt.trial.arm == arm)
                print(f"Answers {arm}: {dict(answers)}")


if __name__ == "__main__":
    main()
