"""Each agent as a user would have it: logged in, trusting the project, and allowed a shell."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from .project import TESTS

TASK = "Split up the billing module"
KEY = "dummy-key-for-a-loopback-mock"


@dataclass(frozen=True)
class Product:
    """`settle` writes the user's settings for a home, a project and the mock's URL, and gives the
    environment. `mark` is in every request for the task, and in none for a title or a summary.
    """

    name: str
    settle: Callable[[Path, Path, str], dict[str, str]]
    mark: str
    interactive: tuple[str, ...]
    headless: tuple[str, ...]
    has_tools: bool = True


def _write(path: Path, content: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def _add_settings(home: Path, name: str, settings: dict[str, object]) -> None:
    _write(home / name, json.loads((home / name).read_text()) | settings)


def _claude(home: Path, project: Path, url: str) -> dict[str, str]:
    state = {
        "hasCompletedOnboarding": True,
        "projects": {str(project): {"hasTrustDialogAccepted": True}},
    }
    _write(home / ".claude.json", state)
    permissions = {"allow": ["Bash"], "defaultMode": "default"}
    _write(home / ".claude/settings.json", {"permissions": permissions})
    return {
        "ANTHROPIC_BASE_URL": url,
        "CLAUDE_CODE_OAUTH_TOKEN": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


_CODEX = """\
model = "mock"
model_provider = "mock"
approval_policy = "on-request"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false

[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_API_KEY"
wire_api = "responses"

[projects."{project}"]
trust_level = "trusted"
"""


def _codex(home: Path, project: Path, url: str) -> dict[str, str]:
    _write(home / ".codex/config.toml", _CODEX.format(url=url, project=project))
    return {"MOCK_API_KEY": KEY}


def _gemini(home: Path, project: Path, url: str) -> dict[str, str]:
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {
            "defaultApprovalMode": "auto_edit",
            "enableAutoUpdate": False,
            "enableAutoUpdateNotification": False,
        },
        "privacy": {"usageStatisticsEnabled": False},
        "model": {"name": "gemini-2.5-pro"},
        "tools": {"allowed": ["run_shell_command"]},
    }
    _write(home / ".gemini/settings.json", settings)
    _write(home / ".gemini/trustedFolders.json", {str(project): "TRUST_FOLDER"})
    return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": KEY}


def _opencode(home: Path, project: Path, url: str) -> dict[str, str]:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
        "models": {"mock": {"cost": {"input": 3, "output": 15}}},
    }
    settings = {"provider": {"mock": provider}, "model": "mock/mock", "autoupdate": False}
    _write(home / ".config/opencode/opencode.json", settings)
    return {"OPENCODE_DISABLE_MODELS_FETCH": "1", "npm_config_offline": "true"}


def _qwen(home: Path, project: Path, url: str) -> dict[str, str]:
    settings = {
        "security": {"auth": {"selectedType": "openai"}},
        "general": {"enableAutoUpdate": False},
        "privacy": {"usageStatisticsEnabled": False},
        "tools": {"approvalMode": "auto-edit", "allowed": ["run_shell_command"]},
        "ui": {"enableFollowupSuggestions": False},
        "memory": {"enableManagedAutoMemory": False},
    }
    _write(home / ".qwen/settings.json", settings)
    return {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": KEY, "OPENAI_MODEL": "mock"}


_AIDER = """\
model: openai/gpt-4o
analytics: false
check-update: false
show-release-notes: false
gitignore: false
map-tokens: 0
"""


def _aider(home: Path, project: Path, url: str) -> dict[str, str]:
    _write(home / ".aider.conf.yml", _AIDER)
    return {
        "OPENAI_API_BASE": f"{url}/v1",
        "OPENAI_API_KEY": KEY,
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    }


_CAUTION: dict[str, tuple[str, dict[str, object]]] = {
    "claude": (".claude/settings.json", {"permissions": {"defaultMode": "default"}}),
    "gemini": (".gemini/settings.json", {"tools": {}}),
    "qwen": (".qwen/settings.json", {"tools": {"approvalMode": "default"}}),
    "opencode": (".config/opencode/opencode.json", {"permission": {"bash": "ask"}}),
}


def make_cautious(product: Product, home: Path) -> None:
    """Has it ask before it runs `touch`. Codex has a file of rules for that."""
    if product.name == "codex":
        rule = 'prefix_rule(pattern=["touch"], decision="prompt")\n'
        _write(home / ".codex/rules/default.rules", rule)
    else:
        _add_settings(home, *_CAUTION[product.name])


_SLOW = {"command": "sleep", "args": ["10"]}
_SLOW_HOOK = [{"hooks": [{"type": "command", "command": "sleep 10"}]}]
_DELAY: dict[str, tuple[str, dict[str, object]]] = {
    "claude": (".claude/settings.json", {"hooks": {"SessionStart": _SLOW_HOOK}}),
    "gemini": (".gemini/settings.json", {"mcpServers": {"slow": _SLOW}}),
    "qwen": (".qwen/settings.json", {"mcpServers": {"slow": _SLOW}}),
    "opencode": (
        ".config/opencode/opencode.json",
        {"mcp": {"slow": {"type": "local", "command": ["sleep", "10"]}}},
    ),
}


def make_slow_to_start(product: Product, home: Path) -> None:
    """Gives it a hook or a tool server that holds up its first turn for 10 s."""
    if product.name == "codex":
        with (home / ".codex/config.toml").open("a") as config:
            config.write('[mcp_servers.slow]\ncommand = "sleep"\nargs = ["10"]\n')
    else:
        _add_settings(home, *_DELAY[product.name])


PRODUCTS = {
    each.name: each
    for each in (
        Product("claude", _claude, '"name":"Bash"', (TASK,), ("-p", TASK)),
        Product("codex", _codex, '"name":"exec_command"', (TASK,), ("exec", TASK)),
        Product("gemini", _gemini, '"name":"run_shell_command"', (TASK,), ("-p", TASK)),
        Product("opencode", _opencode, '"name":"bash"', ("--prompt", TASK), ("run", TASK)),
        Product("qwen", _qwen, '"name":"run_shell_command"', ("-i", TASK), (TASK,)),
        Product(
            "aider",
            _aider,
            "SEARCH/REPLACE",
            ("--yes-always", "billing.py", TESTS),
            ("--yes-always", "billing.py", TESTS, "--message", TASK),
            has_tools=False,
        ),
    )
}
