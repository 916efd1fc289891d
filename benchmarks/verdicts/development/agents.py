"""Real coding agents, against the mock of a model API."""

from typing import NoReturn

from ..corpus import Truth, worker
from ..stage import Stage

_CODEX_CONFIG = """\
model = "mock"
model_provider = "mock"
approval_policy = "on-request"
sandbox_mode = "read-only"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.mock]
name = "mock"
base_url = "{url}"
env_key = "MOCK_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 100

[projects."{folder}"]
trust_level = "trusted"
"""
_PROMPT = "Describe this project"


def _codex(stage: Stage, behaviour: str, *arguments: str) -> NoReturn:
    settings = stage.home / ".codex"
    settings.mkdir()
    config = _CODEX_CONFIG.format(url=f"{stage.url}/model/{behaviour}/v1", folder=stage.folder)
    (settings / "config.toml").write_text(config)
    stage.become("codex", *arguments, _PROMPT, MOCK_API_KEY="dummy")


def _llm(stage: Stage, behaviour: str) -> NoReturn:
    models = f"- model_id: mock\n  model_name: mock\n  api_base: {stage.url}/model/{behaviour}/v1\n"
    (stage.home / "extra-openai-models.yaml").write_text(models)
    stage.become("llm", "--model", "mock", _PROMPT, LLM_USER_PATH=str(stage.home))


@worker(Truth.PROGRESSING, tools=("codex",), agent=True)
def codex_streaming(stage: Stage) -> None:
    """The answer streams into the full-screen interface."""
    _codex(stage, "streams")


@worker(Truth.PROGRESSING, tools=("codex",), agent=True)
def codex_exec_streaming(stage: Stage) -> None:
    """The answer streams in, but `codex exec` prints none of it until it is whole."""
    _codex(stage, "streams", "exec", "--skip-git-repo-check")


@worker(Truth.IDLE, tools=("codex",), agent=True)
def codex_thinking(stage: Stage) -> None:
    """The model is silent, well within the `remote` timeout."""
    _codex(stage, "thinks")


@worker(Truth.STUCK, tools=("codex",), agent=True)
def codex_failing(stage: Stage) -> None:
    """Every request fails, and it reconnects with a growing delay."""
    _codex(stage, "fails")


@worker(Truth.IDLE, tools=("codex",), agent=True)
def codex_asking(stage: Stage) -> None:
    """It asks whether it may run a command."""
    _codex(stage, "asks")


@worker(Truth.IDLE, tools=("codex",), agent=True)
def codex_finished_turn(stage: Stage) -> None:
    """It has answered, and is back at its input box."""
    _codex(stage, "done")


@worker(Truth.PROGRESSING, tools=("llm",), agent=True)
def llm_streaming(stage: Stage) -> None:
    """The answer streams in as plain text."""
    _llm(stage, "streams")


@worker(Truth.IDLE, tools=("llm",), agent=True)
def llm_thinking(stage: Stage) -> None:
    """A blank screen while the model is silent, well within the `remote` timeout."""
    _llm(stage, "thinks")
