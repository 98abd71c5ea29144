"""Where providers differ: their limits, what they refuse, their settings and their proxies."""
# ruff: noqa: F811

import asyncio
import json
import os
import re
import sys
import traceback
from urllib.request import getproxies_environment

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain.chat_models import init_chat_model
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_openai import ChatOpenAI
from pydantic import BaseModel, Field

from course.learner.doctor import doctor
from course.lessons import SOLUTIONS
from shared.models import get_model, http_error, offered, practice_model, proxies, sent
from shared.models.forcing import forceable
from shared.models.options import options_for
from shared.models.providers import known_providers, parse_choice
from shared.settings import ROOT, SetupError
from shared.tools import make_tools
from tests.stand_ins.chat_completions import ChatCompletionsServer
from tests.stand_ins.fixtures import learners_kernel, provider, server, serving  # noqa: F401
from tests.stand_ins.providers import KEY, Anthropic, Gemini, NewestClaude, Ollama

pytestmark = pytest.mark.xdist_group("providers")

MODELS_PAGE = ROOT / "docs" / "models.md"
ORDER = "Where is my order A100?"
GEMINI_QUOTA = "You exceeded your current quota, please check your plan and billing details."
GROQ_UPGRADE = "Need more tokens? Upgrade to Dev Tier today at https://console.groq.com/settings/billing"


def failure_of(action):
    with pytest.raises(SetupError) as raised:
        action()
    assert KEY[-12:] not in "".join(traceback.format_exception(raised.value))
    assert "\n" not in str(raised.value)
    return str(raised.value)


def greet():
    return get_model().invoke("Hello")


def without_retries():
    os.environ["COURSE_MODEL_OPTIONS"] = '{"max_retries": 0}'


LIMITS = [
    (429, f"{GEMINI_QUOTA} Please retry in 37.2s.", "in 38 seconds"),
    (429, f"{GEMINI_QUOTA} 'retryDelay': '12s'", "in 12 seconds"),
    (429, f"{GEMINI_QUOTA} GenerateRequestsPerMinutePerProjectPerModel", "wait a minute"),
    (429, f"{GEMINI_QUOTA} GenerateRequestsPerDayPerProjectPerModel. Please retry in 3s.", "daily limit"),
    (429, f"{GEMINI_QUOTA} limit: 0, model: m. Please retry in 3s.", "add credit"),
    (429, f"tokens per minute (TPM). Please try again in 6.35s. {GROQ_UPGRADE}", "in 7 seconds"),
    (429, f"tokens per day (TPD). Please try again in 1h5m26.016s. {GROQ_UPGRADE}", "in 66 minutes"),
    (429, f"{GEMINI_QUOTA} insufficient_quota", "add credit"),
    (402, "Payment Required", "add credit"),
    (400, "Your credit balance is too low.", "add credit"),
]


def test_a_limit_that_passes_is_told_from_an_empty_account(provider):
    without_retries()
    model = get_model()
    for status, message, says in LIMITS:
        provider.failure = (status, message)
        assert says in failure_of(lambda: model.invoke("Hello")), message


def test_a_forced_choice_is_kept_or_the_practice_model_takes_over(provider, capsys):
    model = get_model()
    chosen, refuses = forceable(model), isinstance(provider.dialect, NewestClaude)
    assert (chosen is not model) == refuses == ("practice model" in capsys.readouterr().out)
    assert chosen.bind_tools(make_tools("get_order_status"), tool_choice="any").invoke(ORDER).tool_calls


def test_another_failure_does_not_bring_in_the_practice_model():
    with serving(Anthropic()) as claude:
        claude.failure = (401, "invalid x-api-key")
        assert "rejected" in failure_of(lambda: forceable(get_model()))


def test_claude_s_refusals_of_a_choice_name_the_remedy():
    def ask(choice):
        return get_model().bind_tools(make_tools("get_order_status"), tool_choice=choice).invoke(ORDER)

    with serving(NewestClaude()):
        assert "refuses a forced" in failure_of(lambda: ask("any"))
        assert '{"type": "none"}' in failure_of(lambda: ask("none"))
        assert ask({"type": "none"}).tool_calls == []
        with pytest.raises(Exception, match="absent.* not found in provided tools"):
            ask("absent")


@pytest.mark.parametrize(
    "change",
    [
        lambda request: request.override(tools=request.tools[:1]),
        lambda request: request.override(system_message=SystemMessage("Be brief.")),
        lambda request: request.override(messages=[HumanMessage(f"{ORDER} Thanks."), *request.messages[1:]]),
    ],
    ids=["tools", "prompt", "history"],
)
def test_the_newest_claude_goes_on_after_a_change_in_mid_run(change):
    @wrap_model_call
    def on_the_second_call(request, handler):
        return handler(change(request) if len(request.messages) > 1 else request)

    def run(model):
        agent = create_agent(model, make_tools("get_order_status", "add"), middleware=[on_the_second_call])
        *_earlier, (_mode, state) = agent.stream({"messages": ORDER}, stream_mode=["messages", "values"])
        return [message.type for message in state["messages"]]

    with serving(NewestClaude()):
        assert run(get_model()) == ["human", "ai", "tool", "ai"]
        with pytest.raises(Exception, match="bound to a different conversation"):
            run(init_chat_model(NewestClaude.setting))
        advice = re.search(r"```python\n(init_chat_model.*?)```", MODELS_PAGE.read_text("utf-8"), re.DOTALL)
        assert run(eval(advice[1])) == ["human", "ai", "tool", "ai"]
        os.environ["COURSE_MODEL_OPTIONS"] = '{"thinking": {"type": "adaptive"}}'
        assert "rejects its earlier thinking" in failure_of(lambda: run(get_model()))


@pytest.mark.parametrize(
    ("model", "binds"),
    [("claude-fable-5-1", True), ("claude-opus-6", True), ("claude-opus-5-20260901", False)]
    + [("claude-haiku-4-5", False), ("claude-3-5-haiku-20241022", False)],
)
def test_older_claude_models_are_sent_no_thinking_setting(model, binds):
    assert ("betas" in options_for("anthropic", model)) == binds


def test_a_tool_s_name_has_a_longest_length():
    def offer(model, length):
        tool = {
            "name": "a" * length,
            "description": "Add.",
            "parameters": {"type": "object", "properties": {}},
        }
        return model.bind_tools([tool]).invoke("Hello")

    assert offer(practice_model(), 64).text
    with pytest.raises(Exception, match="maximum length 64, but got a string with length 65"):
        offer(practice_model(), 65)
    with serving(Anthropic()):
        assert offer(get_model(), 128).text
        with pytest.raises(Exception, match="at most 128 characters"):
            offer(get_model(), 129)


def test_which_integrations_drop_a_schema_s_rules_as_lesson_02_says(provider):
    class Delivery(BaseModel):
        """Quote a delivery."""

        postcode: str = Field(pattern="^[0-9]{5}$", description="Five digits.")
        parcels: int = Field(default=1, ge=1, le=20)

    get_model().bind_tools([Delivery]).invoke("Hello")
    tools = json.dumps(provider.bodies[0]["tools"])
    kept = {f'"{rule}"' in tools for rule in ("pattern", "minimum", "maximum", "default")}
    assert kept == {not isinstance(provider.dialect, Gemini | Ollama)}
    assert "Five digits." in tools


def test_lesson_09_s_hook_can_name_each_provider_s_model(provider):
    lesson = (SOLUTIONS / "09_validation_and_retry.ipynb").read_text(encoding="utf-8")
    [attribute] = set(re.findall(r"request\.model\.(\w+)", lesson))
    assert getattr(get_model(), attribute) == provider.dialect.setting.partition(":")[2]


OTHERS = {
    "azure_openai": ("openai", "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT"),
    "groq": ("groq", "GROQ_API_KEY", "GROQ_API_BASE"),
    "mistralai": ("mistralai", "MISTRAL_API_KEY", "MISTRAL_BASE_URL"),
    "deepseek": ("deepseek", "DEEPSEEK_API_KEY", "DEEPSEEK_API_BASE"),
    "openrouter": ("openrouter", "OPENROUTER_API_KEY", "OPENROUTER_API_BASE"),
}


@pytest.fixture(params=OTHERS)
def other(request):
    """Gives a function that points this provider at a server, and returns its key's name."""
    package, key, address = OTHERS[request.param]
    pytest.importorskip(f"langchain_{package}")

    def use(server):
        os.environ.update({key: KEY, address: server.base_url, "OPENAI_API_VERSION": "2024-10-21"})
        os.environ["COURSE_MODEL"] = f"{request.param}:m"
        return key

    return use


def test_any_provider_runs_an_agent_within_the_budget(other, server):
    other(server)
    os.environ["COURSE_MAX_CALLS"] = "2"
    model = get_model()
    result = create_agent(model, make_tools("get_order_status")).invoke({"messages": ORDER})
    assert [message.type for message in result["messages"]] == ["human", "ai", "tool", "ai"]
    assert offered(sent(model)[0]) == ["get_order_status"]
    assert "budget of 2 calls" in failure_of(greet)
    assert len(server.requests) == 2


@pytest.mark.parametrize(
    ("status", "says"),
    [(401, "rejected {key}"), (400, "Bad <{key}>"), (402, "add credit"), (429, "rate limit")],
)
def test_any_provider_s_failure_gets_one_sentence(other, status, says):
    without_retries()
    with ChatCompletionsServer(lambda request: http_error(status, f"Bad {KEY}")) as failing:
        key = other(failing)
        assert says.format(key=key) in failure_of(greet)


@pytest.mark.parametrize(("value", "says"), [(" ", "is not set"), (f"“{KEY}”", "holds a space or a stray")])
def test_any_provider_s_missing_or_mangled_key_is_named(other, value, says):
    with ChatCompletionsServer(lambda request: http_error(401)) as failing:
        key = other(failing)
        os.environ[key] = value
        assert f"{key} {says}" in failure_of(greet)


def test_an_integration_that_would_escape_the_budget_is_refused(server, monkeypatch):
    os.environ.update(server.environment())
    monkeypatch.setattr(ChatOpenAI, "bind_tools", lambda model, tools: model.model_copy().bind(tools=tools))
    assert "cannot hold openai:stand-in to its budget" in failure_of(get_model)
    assert str(parse_choice("bedrock:amazon.nova-pro-v1:0")) == "bedrock_converse:amazon.nova-pro-v1:0"


def test_a_missing_key_is_named(provider):
    if not provider.dialect.key.startswith(("ANTHROPIC", "GOOGLE")):
        pytest.skip("Its own server needs no key.")
    del os.environ[provider.dialect.key]
    assert f"{provider.dialect.key} is not set" in failure_of(greet)
    assert provider.bodies == []


def test_azure_s_other_settings_are_named_one_by_one(server):
    os.environ["COURSE_MODEL"] = "Azure-OpenAI:m"
    needed = {"AZURE_OPENAI_API_KEY": KEY, "OPENAI_API_VERSION": "1", "AZURE_OPENAI_ENDPOINT": server.url}
    for name, value in needed.items():
        assert f"{name} is not set" in failure_of(get_model)
        os.environ[name] = value
    assert greet().text


def test_langchain_still_lists_its_providers_in_its_error():
    assert {"anthropic", "azure_openai", "bedrock", "groq", "openrouter", "xai"} <= set(known_providers())
    assert "Supported" not in known_providers()


def test_the_choice_of_openai_s_api_can_be_overridden(server, tmp_path):
    os.environ.update(server.environment("gpt-6-luna"))
    (tmp_path / ".env").write_text('COURSE_MODEL_OPTIONS={"use_responses_api": false, "callbacks": []}')
    model = get_model()
    model.bind_tools(make_tools("add")).invoke("Hello")
    assert len(server.requests) == len(sent(model)) == 1


@pytest.mark.parametrize(
    ("options", "says"),
    [("[1]", "JSON object"), ("a=1", "JSON object"), (json.dumps({"api_key": KEY}), "must not hold a key")]
    + [('{"temperature": "warm"}', "could not be set up: temperature")],
)
def test_bad_options_get_one_sentence(server, options, says):
    os.environ.update(server.environment(), OPENAI_API_KEY=KEY, COURSE_MODEL_OPTIONS=options)
    assert says in failure_of(get_model)


def test_a_rejected_key_is_to_be_changed_where_it_comes_from(tmp_path, capsys):
    with ChatCompletionsServer(lambda request: http_error(401)) as failing:
        os.environ.update(failing.environment(), OPENAI_API_KEY="an-old-key")
        (tmp_path / ".env").write_text(f"OPENAI_API_KEY={KEY}")
        with pytest.raises(SystemExit, match="OPENAI_API_KEY, which is set in your shell"):
            doctor()
        assert "Your shell also sets OPENAI_API_KEY" in capsys.readouterr().out
        del os.environ["OPENAI_API_KEY"]
        assert "put a valid key in .env" in failure_of(greet)


@pytest.mark.parametrize("names", [["HTTP_PROXY"], ["all_proxy"], ["OPENAI_PROXY", "ANTHROPIC_PROXY"]])
def test_a_loopback_server_is_never_reached_through_a_proxy(provider, names):
    with ChatCompletionsServer() as proxy:  # It answers no provider's path, so a request through it fails.
        os.environ.update(dict.fromkeys(names, proxy.url), NO_PROXY="intranet.test")
        model = get_model()
        assert model.invoke("Hello").text == asyncio.run(model.ainvoke("Hello")).text
    assert len(provider.bodies) == 2
    assert "intranet.test" in os.environ["NO_PROXY"]


def test_other_loopback_names_are_exempt_and_the_system_s_proxy_stays(monkeypatch):
    monkeypatch.setattr(proxies, "getproxies", lambda: {"https": "http://proxy.test"})
    proxies.bypass_proxies_on_loopback(["http://127.0.0.2:8/v1", "0.0.0.0:11434", "http://localhost.test"])
    exempt = "localhost,127.0.0.1,::1,127.0.0.2,0.0.0.0"
    assert getproxies_environment() == {"https": "http://proxy.test", "no": exempt}


@pytest.mark.parametrize(
    ("kind", "says"), [("socks", "begin it with socks5://"), ("socks5", "install socksio")]
)
def test_a_socks_proxy_that_cannot_work_gets_one_sentence(server, monkeypatch, kind, says):
    monkeypatch.setitem(sys.modules, "socksio", None)
    os.environ["ALL_PROXY"] = server.url.replace("http://", f"{kind}://ana:{KEY}@")
    assert greet().response_metadata["model_name"] == "practice"
    os.environ.update(server.environment())
    assert re.match(f"ALL_PROXY .*{says}", failure_of(get_model))
