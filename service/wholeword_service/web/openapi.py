"""Add what FastAPI cannot see to the OpenAPI document: streamed bodies, errors and the API key."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from wholeword_service.access.guard import is_public
from wholeword_service.schemas import ImportRequest, Problem, TrainingRequest
from wholeword_service.web.problems import MEDIA_TYPE

Schema = dict[str, Any]

FILE: Schema = {"type": "string", "format": "binary"}
FILES: Schema = {"type": "array", "items": FILE, "minItems": 1}
_REFERENCE = "#/components/schemas/{model}"


def _reference(model: type[BaseModel]) -> Schema:
    return {"$ref": _REFERENCE.format(model=model.__name__)}


def upload_body(options: type[BaseModel], json: type[BaseModel] | None = None, **parts: Schema) -> Schema:
    """Return a route's `openapi_extra`.

    The route takes a raw body or `parts` with `options`, or else `json`.
    """
    fields = options.model_json_schema()["properties"]
    form = {"type": "object", "properties": parts, "required": ["file"]}
    content = {
        **({"application/json": {"schema": _reference(json)}} if json else {}),
        "multipart/form-data": {"schema": form},
        "application/octet-stream": {"schema": FILE},
    }
    parameters = [
        {"name": name, "in": "query", "description": schema.get("description", ""), "schema": schema}
        for name, schema in fields.items()
    ]
    return {"requestBody": {"required": True, "content": content}, "parameters": parameters}


def build_openapi(app: FastAPI) -> Schema:
    document = get_openapi(
        title=app.title, version=app.version, description=app.description, routes=app.routes
    )
    schemas = document["components"]["schemas"]
    unseen = [(model, "validation") for model in (Problem, TrainingRequest, ImportRequest)]
    for name, schema in models_json_schema(unseen, ref_template=_REFERENCE)[1]["$defs"].items():  # type: ignore[arg-type]
        schemas.setdefault(name, schema)
    for name in ("HTTPValidationError", "ValidationError"):
        schemas.pop(name, None)
    document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    problem = {"content": {MEDIA_TYPE: {"schema": _reference(Problem)}}}
    for path, operations in document["paths"].items():
        for operation in operations.values():
            operation["responses"].pop("422", None)
            operation["responses"]["4XX"] = {"description": "Refused; `fix` says what to do.", **problem}
            operation["responses"]["5XX"] = {
                "description": "The service, or a part of it, is down.",
                **problem,
            }
            if not is_public(path):
                operation["security"] = [{"key": []}, {}]
    return document
