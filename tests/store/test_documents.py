"""Stored formats stay as they were released, whatever becomes of the live classes."""

import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from pydantic import Field, TypeAdapter

import spatialfair_core as sf
from spatialfair_core.store import (
    attempts,
    comparison,
    forms,
    guarantee_files,
    notes,
    pending,
    recommendation,
    run,
    schemas,
    searches,
    shelf,
    stored_scenes,
    workspace,
)
from spatialfair_core.store.documents import Document

FROZEN = Path(__file__).parents[1] / "stored/schemas.json"
MODULES = (attempts, comparison, forms, guarantee_files, notes, pending, recommendation, run)
DOCUMENTS = {
    name: each
    for module in (*MODULES, searches, shelf, stored_scenes, workspace)
    for name, each in vars(module).items()
    if isinstance(each, Document)
}


def leaves(kind, by_alias=True):
    """Each path through a class's JSON Schema, with the type at its end."""
    whole = TypeAdapter(kind).json_schema(by_alias=by_alias)

    def walk(node, path):
        if "$ref" in node:
            yield from walk(whole["$defs"][node["$ref"].rpartition("/")[2]], path)
        elif "properties" in node:
            for key, each in node["properties"].items():
                yield from walk(each, f"{path}.{key}")
        elif "anyOf" in node:
            for each in node["anyOf"]:
                yield from walk(each, path)
        elif "items" in node:
            yield from walk(node["items"], f"{path}[]")
        else:
            yield path, node.get("type", "any")

    return set(walk(whole, ""))


def described():
    return {
        f"{name} {version}": sorted(f"{path}: {kind}" for path, kind in leaves(schema))
        for name, document in sorted(DOCUMENTS.items())
        for version, schema in enumerate(document.versions, 1)
    }


def test_no_schema_has_changed():
    """A new version is added to the file. One that has been released is never edited."""
    assert described() == json.loads(FROZEN.read_text("utf-8"))


@pytest.mark.parametrize("name", DOCUMENTS)
def test_every_live_field_is_stored(name):
    document = DOCUMENTS[name]
    live, stored = (
        {path for path, _ in leaves(each, by_alias=False)}
        for each in (document.live, document.versions[-1])
    )
    # A dictionary on either side holds whatever the other spells out.
    unmatched = {
        path
        for one, other in ((live, stored), (stored, live))
        for path in one - other
        if not any(path.startswith(f"{each}.") or each.startswith(f"{path}.") for each in other)
    }
    assert {path for path in unmatched if not path.endswith(".support")} == set()


def test_a_live_field_can_be_renamed_and_old_files_upgraded(tmp_path):
    @dataclass
    class Live:
        gap: float
        unit: str

    class First(schemas.Schema):
        gap: float = Field(alias="m_fair")

    class Second(First):
        unit: str = "share"

        @classmethod
        def upgrade(cls, earlier):
            return {"gap": earlier["gap"] / 100}

    document, path = Document(Live, [First, Second]), tmp_path / "a.json"
    path.write_text('{"format": 1, "m_fair": 25}')
    assert document.read(path) == Live(0.25, "share")
    document.write(path, Live(0.5, "metres"))
    assert json.loads(path.read_text()) == {"format": 2, "m_fair": 0.5, "unit": "metres"}
    with pytest.raises(sf.InputError, match="format 2, from a newer"):
        Document(Live, [First]).read(path)


@pytest.mark.parametrize("text", ["{", "[]", "{}", '{"format": 1}', '{"format": "1"}'])
def test_a_damaged_file_is_named(tmp_path, text):
    (tmp_path / "run.json").write_text(text)
    with pytest.raises(sf.InputError, match=r"run\.json is missing or damaged"):
        sf.open_run(tmp_path)
