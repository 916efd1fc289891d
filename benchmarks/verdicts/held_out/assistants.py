"""Real agents in longer conversations with the mock of a model API."""

import itertools
import json
from typing import NoReturn

from ..corpus import STALL_AFTER, Truth, worker
from ..prose import names
from ..stage import Stage
from .projects import write


def _codex(stage: Stage, behaviour: str, prompt: str) -> NoReturn:
    settings = {
        "model": "mock",
        "model_provider": "mock",
        "approval_policy": "on-request",
        "sandbox_mode": "read-only",
        "check_for_update_on_startup": False,
        "analytics.enabled": False,
        "feedback.enabled": False,
        "model_providers.mock.name": "mock",
        "model_providers.mock.base_url": f"{stage.url}/model/{behaviour}/v1",
        "model_providers.mock.env_key": "MOCK_API_KEY",
        "model_providers.mock.wire_api": "responses",
        f'projects."{stage.folder}".trust_level': "trusted",
    }
    config = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    write({str(stage.home / ".codex/config.toml"): config})
    stage.become("codex", prompt, MOCK_API_KEY="dummy")


def _llm(stage: Stage, behaviour: str, *arguments: str) -> NoReturn:
    base = f"{stage.url}/model/{behaviour}/v1"
    models = [{"model_id": "mock", "model_name": "mock", "api_base": base}]
    (stage.home / "extra-openai-models.yaml").write_text(json.dumps(models))
    stage.become("llm", *arguments, "--model", "mock", LLM_USER_PATH=str(stage.home))


@worker(Truth.STUCK, tools=("codex", "make"), agent=True)
def codex_repeats_a_command(stage: Stage) -> None:
    """Every turn runs the same command, which fails again; only the count of calls grows."""
    _codex(stage, "insists", "Deploy this project")


@worker(Truth.PROGRESSING, tools=("codex",), agent=True)
def codex_surveys_modules(stage: Stage) -> None:
    """Every 2 s the model names another module, and a command on it succeeds."""
    modules = enumerate(itertools.islice(names(), 80), 3)
    write({f"src/{name}.py": "pass\n" * (lines * 7 % 90) for lines, name in modules})
    _codex(stage, "explores", "Which module is the longest?")


@worker(
    Truth.STUCK,
    tools=("llm",),
    agent=True,
    options=(
        *("--timeout", f"remote={STALL_AFTER:g}s"),
        *("--timeout", f"m2m_external={STALL_AFTER:g}s"),
    ),
)
def llm_answer_trails_off(stage: Stage) -> None:
    """The answer stops midway, for longer than either timeout that could apply."""
    _llm(stage, "trails-off", "prompt", "Summarise the architecture")


@worker(Truth.IDLE, tools=("llm",), agent=True, onset_text="Chatting with")
def llm_chat_awaits_message(stage: Stage) -> None:
    """The chat reads the terminal for its first message."""
    _llm(stage, "done", "chat")
