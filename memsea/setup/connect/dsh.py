"""Plugin rows in DeepSeek Harness's cordis.patch.yml. Other rows keep their bytes and tags."""

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from memsea.setup.connect.entries import SERVER_NAME, ConfigEntry, McpEntry

SERVER_ROW = "memsea-mcp"
BRIDGE_ROW = "memsea-hooks"
BRIDGE_PLUGIN = "@deepseek-ai/dsh-hooks-claude-code"


@dataclass(frozen=True)
class DshMcpEntry(McpEntry):
    def entry_in(self, text: str) -> Mapping[str, Any] | None:
        return _config_of(text, SERVER_ROW)

    def add(self, text: str) -> str:
        config = {"serverName": SERVER_NAME, "transport": "stdio"} | self.launch
        return _put_row(text, SERVER_ROW, "@deepseek-ai/dsh-mcp-client", config)

    def remove(self, text: str) -> str:
        return _remove_row(text, SERVER_ROW)


@dataclass(frozen=True)
class HookBridgeEntry(ConfigEntry):
    """The plugin that runs hooks written in Claude Code's format."""

    hooks_file: Path

    label = "hook bridge"

    def add(self, text: str) -> str:
        config = {"configPath": str(self.hooks_file)}
        return _put_row(text, BRIDGE_ROW, BRIDGE_PLUGIN, config)

    def remove(self, text: str) -> str:
        return _remove_row(text, BRIDGE_ROW)


class _Row(NamedTuple):
    node: yaml.MappingNode
    removal: yaml.Node  # its whole patch, if it is the only row there


def _put_row(text: str, row_id: str, plugin: str, config: dict[str, Any]) -> str:
    if row := next(_rows(text, row_id), None):
        return _update_row(text, row_id, row, config)
    margin = ""
    if (patches := _patches(text)) and patches.value:
        if patches.flow_style:
            raise ValueError("its list is in brackets; write it with one dash for each item")
        margin = " " * patches.start_mark.column
    elif patches:
        text = text[: patches.start_mark.index] + text[patches.end_mark.index :].removeprefix("\n")
    head = f"- insert:\n    - id: {row_id}\n      name: {_flow_style(plugin)}\n      config:"
    lines = [head, *(f"        {key}: {_flow_style(value)}" for key, value in config.items())]
    if text and not text.endswith("\n"):
        text += "\n"
    text += textwrap.indent("\n".join(lines), margin) + "\n"
    _patches(text)  # fails if the document had been closed with "..."
    return text


def _update_row(text: str, row_id: str, row: _Row, config: dict[str, Any]) -> str:
    old = _config_of(text, row_id) or {}
    for key in reversed(nodes := _members(_members(row.node).get("config"))):
        if key in config and old[key] != config[key]:
            start, end = nodes[key].start_mark.index, _end_index(nodes[key])
            # From the colon on, since a block list starts on the next line.
            text = f"{text[:start].rstrip()} {_flow_style(config[key])}{text[end:]}"
    if missing := config.keys() - old.keys():
        raise ValueError(f"the row {row_id} has no {min(missing)}; delete the row")
    return text


def _remove_row(text: str, row_id: str) -> str:
    while row := next(_rows(text, row_id), None):
        before = text[: row.removal.start_mark.index]
        dash = re.search(r"^ *-\s+\Z", before, re.MULTILINE)
        if not dash:
            raise ValueError(f"the row {row_id} is not in a list with one dash for each item")
        text = before[: dash.start()] + text[_end_index(row.removal) :].partition("\n")[2]
        if _patches(text) is None:  # DSH refuses a file that holds no list
            text += "[]\n"
    return text


def _patches(text: str) -> yaml.SequenceNode | None:
    try:
        root = yaml.compose(text, Loader=yaml.SafeLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        location = f" (line {mark.line + 1})" if mark else ""
        raise ValueError(f"{getattr(error, 'problem', 'it is not YAML')}{location}") from None
    if root is None or root.value == "":
        return None
    if not isinstance(root, yaml.SequenceNode):
        raise ValueError("it is not a list of patches")
    return root


def _rows(text: str, row_id: str) -> Iterator[_Row]:
    patches = _patches(text)
    for patch in patches.value if patches else []:
        inserted = _members(patch).get("insert")
        rows = inserted.value if isinstance(inserted, yaml.SequenceNode) else []
        for row in rows:
            if _plain(_members(row).get("id")) == row_id:
                yield _Row(row, row if rows[1:] else patch)


def _config_of(text: str, row_id: str) -> dict[str, Any] | None:
    row = next(_rows(text, row_id), None)
    if row is None:
        return None
    return {key: _plain(node) for key, node in _members(_members(row.node).get("config")).items()}


def _members(node: yaml.Node | None) -> dict[str, yaml.Node]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else []
    return {str(key.value): value for key, value in pairs}


def _plain(node: yaml.Node | None) -> Any:
    """A string, or a list of them. Nothing is constructed, so `!!js` tags are harmless."""
    if isinstance(node, yaml.SequenceNode):
        return [item.value for item in node.value]
    return node and node.value


def _end_index(node: yaml.Node) -> int:
    """Return where a node's last value ends. A block's own end mark is past any comments."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    ends_with_its_line_break = getattr(node, "style", None) in ("|", ">")
    return node.end_mark.index - ends_with_its_line_break


def _flow_style(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
