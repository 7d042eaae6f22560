"""The HTTP interface. No route takes a path: videos go by their ids, and downloads by fixed names."""

import mimetypes
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, FastAPI, Query, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles

from cpde_core.errors import CpdeError, some_of
from cpde_core.io.folders import normalize_unicode
from cpde_video.reporting.names import safe_names
from cpde_video.studio.accuracy import Accuracy
from cpde_video.studio.catalogue import Video
from cpde_video.studio.changes import Part
from cpde_video.studio.edits import Edit
from cpde_video.studio.imports import import_file, remove_recognizer
from cpde_video.studio.pictures import Codec
from cpde_video.studio.results import DOWNLOADS
from cpde_video.studio.session import Studio
from cpde_video.studio.state import PARTS, curves_state, project_state, queue_state

MAX_UPLOAD_BYTES = 2 * 10**9
MAX_QUEUE = 200
# A browser has six connections for all its tabs, so none is held for long.
MAX_WAIT_SECONDS = 1


async def _studio(request: Request) -> Studio:
    return request.app.state.studio


OpenStudio = Annotated[Studio, Depends(_studio)]


async def _video(studio: OpenStudio, video: str) -> Video:
    return studio.catalogue.video(video)


def _scratch() -> Iterator[Path]:
    """It lasts until the response is sent."""
    with TemporaryDirectory(prefix="cpde-studio-") as folder:
        yield Path(folder)


NamedVideo = Annotated[Video, Depends(_video)]
Scratch = Annotated[Path, Depends(_scratch)]

api = APIRouter(prefix="/api")


@api.get("/state")
def state(studio: OpenStudio, project: int = -1, videos: int = -1, found: int = -1) -> Response:
    """The parts that have changed since the given counts, as soon as any has."""
    seen: dict[Part, int] = {"project": project, "videos": videos, "found": found}
    studio.changes.wait(seen, MAX_WAIT_SECONDS)
    is_settled, counts = studio.is_settled, studio.changes.counts(*seen)
    parts = {part: PARTS[part](studio) for part in seen if counts[part] != seen[part]}
    studio.has_visitor.set()
    return JSONResponse({"counts": counts, "is_settled": is_settled, **parts})


@api.post("/edits")
def edit(studio: OpenStudio, edit: Annotated[Edit, Body()], note: Annotated[str, Body()] = "edit") -> Response:
    studio.edit(edit, note)
    return JSONResponse({"project": project_state(studio)})


@api.post("/history/{direction}")
def history(studio: OpenStudio, direction: Literal["undo", "redo"]) -> Response:
    note = studio.project.undo() if direction == "undo" else studio.project.redo()
    return JSONResponse({"note": note, "project": project_state(studio)})


@api.post("/refresh")
def refresh(studio: OpenStudio) -> None:
    studio.refresh()


@api.post("/videos/{video}/open")
def open_video(studio: OpenStudio, video: NamedVideo) -> dict[str, Any]:
    studio.look_at(video.id)
    return asdict(studio.catalogue.probed(video)[0])


@api.get("/videos/{video}/thumbnail")
def thumbnail(studio: OpenStudio, video: NamedVideo) -> Response:
    return Response(studio.catalogue.probed(video)[1], media_type="image/jpeg")


@api.get("/videos/{video}/file")
def video_file(studio: OpenStudio, video: NamedVideo) -> Response:
    if not (studio.catalogue.probed(video)[0].plays_directly and video.path.is_file()):
        raise CpdeError(f"{video.name} is played through its copy.")
    return FileResponse(video.path, media_type="video/webm" if video.path.suffix.lower() == ".webm" else "video/mp4")


@api.get("/videos/{video}/pieces/{number}")
def piece(studio: OpenStudio, video: NamedVideo, number: int, codec: Codec = "h264") -> Response:
    return Response(studio.catalogue.piece(video, number, codec), media_type="video/mp4")


@api.get("/videos/{video}/curves")
def curves(studio: OpenStudio, video: NamedVideo) -> Response:
    return JSONResponse(curves_state(studio, video))


@api.get("/videos/{video}/why")
def why(studio: OpenStudio, video: NamedVideo, start: float, end: float) -> Response:
    return HTMLResponse(studio.ready_engine().explanation(video, start, end))


@api.get("/queue")
def queue(
    studio: OpenStudio,
    action: str | None = None,
    order: Literal["find", "teach"] = "find",
    most: Annotated[int, Query(ge=1, le=MAX_QUEUE)] = 12,
) -> Response:
    engine, actions = studio.engine, [action] if action else list(studio.project.snapshot.work.actions)
    return JSONResponse(queue_state(engine.queue(actions, most, order == "teach") if engine else []))


@api.get("/accuracy")
def accuracy(studio: OpenStudio) -> Accuracy:
    studio.await_suggestions()
    return Accuracy.of(studio.project.snapshot.work, studio.ready_engine().held_out())


@api.get("/downloads/{name}")
def download(studio: OpenStudio, scratch: Scratch, name: str) -> Response:
    if name not in DOWNLOADS:
        raise CpdeError(f"The downloads are {', '.join(DOWNLOADS)}.")
    DOWNLOADS[name](studio, scratch / name)
    return FileResponse(scratch / name, filename=name)


@api.post("/imports")
async def upload(studio: OpenStudio, scratch: Scratch, request: Request, name: str) -> list[str]:
    if not 0 <= int(request.headers.get("content-length", -1)) <= MAX_UPLOAD_BYTES:
        raise CpdeError(f"A file to import may have {MAX_UPLOAD_BYTES / 1e9:g} GB at most.")
    path = scratch / ".".join(safe_names([part])[0] for part in name.rsplit(".", 1))
    with path.open("wb") as file:
        async for chunk in request.stream():
            file.write(chunk)
    return list(map(normalize_unicode, await run_in_threadpool(import_file, studio, path)))


@api.delete("/start")
def remove_start(studio: OpenStudio) -> None:
    remove_recognizer(studio)


def create_app(studio: Studio) -> FastAPI:
    # Windows may have been told otherwise, and a browser runs no module of another type.
    mimetypes.add_type("text/javascript", ".js")
    app = FastAPI(
        openapi_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        exception_handlers=dict.fromkeys((CpdeError, OSError, RequestValidationError), _explain),
    )
    app.state.studio = studio
    app.include_router(api)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True))
    return app


async def _explain(request: Request, error: Exception) -> Response:
    """400 says that it can never be done, and 507 that it may yet be, once the disk allows."""
    text = some_of(each["msg"] for each in error.errors()) if isinstance(error, RequestValidationError) else str(error)
    return JSONResponse({"error": normalize_unicode(text)}, 507 if isinstance(error, OSError) else 400)
