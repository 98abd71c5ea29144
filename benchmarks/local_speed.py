"""Times whole agent runs on the local model and on `transformers`: python -m benchmarks.local_speed

It needs `python start.py model`, and torch and transformers in this environment.
"""

import json
import re
import statistics
from importlib import import_module

import psutil
from langchain_core.language_models import BaseChatModel

from benchmarks.everyday import QUESTIONS
from benchmarks.local_accuracy import answer, plain_agent
from benchmarks.measure import finish, report, seconds
from shared.models import Call, Request, Turn, raw_call
from shared.models.local import files, launch
from shared.models.local.chat import local_model
from shared.models.offline import offline_model

TOOL_CALL = re.compile(r"<tool_call>(.*?)</tool_call>", re.DOTALL)
ASKED = [question for question in QUESTIONS if not question.after]


def _call(name: str, arguments: object) -> Call:
    return raw_call(name, arguments if isinstance(arguments, str) else json.dumps(arguments))


def peer() -> BaseChatModel:
    """The same agent code and weights, in bfloat16 as published, with a thread for each core."""
    transformers = import_module("transformers")
    tokenizer = transformers.AutoTokenizer.from_pretrained(files.REPOSITORY, revision=files.REVISION)
    network = transformers.AutoModelForCausalLM.from_pretrained(files.REPOSITORY, revision=files.REVISION)

    def respond(request: Request) -> Turn:
        prompt = tokenizer.apply_chat_template(
            request["messages"], request.get("tools"), add_generation_prompt=True, return_tensors="pt"
        )
        [tokens] = network.generate(**prompt, max_new_tokens=1024, do_sample=False)
        said = tokenizer.decode(tokens[prompt["input_ids"].shape[1] :], skip_special_tokens=True)
        return [_call(**json.loads(one)) for one in TOOL_CALL.findall(said)] or str(said)

    return offline_model("transformers", respond)


def server_megabytes() -> float:
    return float(
        psutil.Process(launch.running_server(files.own_weights()).pid).memory_info().rss / files.MEGABYTE
    )


if __name__ == "__main__":
    launch.stop_all()
    report("Starting the server", seconds(local_model, files.own_weights()), "s")
    ours, theirs = local_model(files.own_weights()), peer()
    agents = [{code: plain_agent(model, code) for code in ("en", "es")} for model in (ours, theirs)]
    # Question by question, so that a drift in the machine's speed falls on both.
    times = [[seconds(answer, its[question.language], question) for its in agents] for question in ASKED]
    our_times, their_times = zip(*times, strict=True)
    report(f"Median of {len(ASKED)} questions", statistics.median(our_times), "s", at_most=1.5)
    report("The same on transformers", statistics.median(their_times), "s")
    report("Times as fast, over all of them", sum(their_times) / sum(our_times), "x", at_least=3)
    report("The server, after them", server_megabytes(), "MB", at_most=1000)
    for word in ("order", "parcel"):
        taken = seconds(ours.invoke, f"Where is my {word}? " * 1550, max_tokens=1)
    report("A question that fills the context", taken, "s")
    report("The server, after two of those", server_megabytes(), "MB", at_most=1000)
    finish()
