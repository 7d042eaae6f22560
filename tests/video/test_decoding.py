import errno
import struct
from fractions import Fraction
from unittest.mock import Mock

import av
import numpy as np
import pytest
from PIL import Image

from cpde_video import VideoError, VideoRange, read_frames
from cpde_video.decoding import sampling, with_decord
from cpde_video.decoding.clip import Clip
from tests.helpers import frame_number, numbered_frames, plain_decode, write_video
from tests.video.recordings import filtered, grid, remux, replace_bytes, sample

FRAMES = numbered_frames(60)
QUIET_HEVC = "log-level=none:keyint=12"


def colours(space, transfer):
    def prepare(_, stream):
        stream.codec_context.colorspace, stream.codec_context.color_trc = space, transfer

    return prepare


def wide_pixels(_, stream):
    stream.codec_context.sample_aspect_ratio = Fraction(2)


def overstated_header(folder):
    path = write_video(folder / "a.avi", FRAMES, "mpeg4")
    return replace_bytes(path, path.read_bytes().index(b"strh") + 40, struct.pack("<I", 2_000_000_000))


def cut_tail(folder):
    path = write_video(folder / "a.mp4", FRAMES, g="10", movflags="faststart")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    return path


def zeroed_tail(folder):
    path = write_video(folder / "a.mp4", FRAMES, g="10", movflags="faststart")
    size = path.stat().st_size
    return replace_bytes(path, size - size // 5, bytes(size // 5))


def latin_title(folder):
    path = write_video(folder / "a.avi", FRAMES, "mpeg4", prepare=lambda file, _: file.metadata.update(title="cafXX"))
    return replace_bytes(path, path.read_bytes().index(b"cafXX"), b"caf\xe9\xff")


def resolution_change(folder):
    parts = [
        write_video(folder / f"{w}.ts", numbered_frames(30, w, h), bf="0", g="10") for w, h in ((96, 64), (64, 48))
    ]
    return remux(parts, folder / "a.mp4")


def packed_b_frames(folder):
    """DivX's way: a B-frame rides in the packet before it, and a stub keeps its place."""

    def pack(packets):
        data = [bytes(packet) for packet in packets]
        first_picture = data[0].index(b"\0\0\1\xb6")
        data[0] = data[0][:first_picture] + b"\0\0\1\xb2DivX503b1393p" + data[0][first_picture:]
        for number in range(1, len(data) - 1, 2):
            data[number : number + 2] = data[number] + data[number + 1], b"\0\0\1\xb6\x51\x61\x3f"
        return map(av.Packet, data)

    return remux([write_video(folder / "b.avi", FRAMES, "mpeg4", bf="1", g="100")], folder / "a.avi", pack)


def turned(degrees):
    return lambda _, stream: stream.set_display_rotation(degrees)


def plainly(name, *arguments, frames=FRAMES, **options):
    return lambda folder: write_video(folder / name, frames, *arguments, **options)


KINDS = {
    "h264": plainly("a.mp4", g="12"),
    "matroska": plainly("a.mkv", g="12"),
    "open GOP": plainly("a.mp4", **{"x264-params": "open-gop=1:keyint=12:b-adapt=0"}),
    "intra refresh": plainly("a.mp4", **{"x264-params": "intra-refresh=1:keyint=12"}),
    "interlaced": plainly("a.mp4", g="12", flags="+ildct+ilme"),
    "edit list": plainly("a.mp4", g="12", times=range(-17, 43)),
    "fragmented": plainly("a.mp4", g="12", movflags="frag_keyframe+empty_moov"),
    "variable rate": plainly("a.mp4", g="12", times=[number + number**2 // 20 for number in range(60)]),
    "MPEG-TS": plainly("a.ts", g="12"),
    "AVI": plainly("a.avi", "mpeg4", bf="2"),
    "VP8": plainly("a.webm", "libvpx", g="12"),
    "VP9": plainly("a.webm", "libvpx-vp9", g="12"),
    "GIF": plainly("a.gif", "gif", "rgb8"),
    "10-bit H.264": plainly("a.mp4", pixels="yuv420p10le"),
    "HDR HEVC": plainly("a.mov", "libx265", "yuv420p10le", prepare=colours(9, 18), **{"x265-params": QUIET_HEVC}),
    "BT.709": plainly("a.mp4", prepare=colours(1, 1)),
    "full range": plainly("a.mp4", pixels="yuvj420p"),
    "wide pixels": plainly("a.mp4", prepare=wide_pixels),
    "odd size": plainly("a.mp4", pixels="yuv444p", frames=numbered_frames(20, 97, 65)),
    "portrait": plainly("a.mp4", frames=numbered_frames(20, 66, 98)),
    "three frames": plainly("a.mp4", frames=FRAMES[:3]),
    "one frame": plainly("a.mp4", frames=FRAMES[:1]),
    **{f"turned {degrees}": plainly("a.mov", prepare=turned(degrees)) for degrees in (90, 180, 270)},
    **{build.__name__: build for build in (overstated_header, cut_tail, zeroed_tail, latin_title)},
    **{build.__name__: build for build in (resolution_change, packed_b_frames)},
}
# A tail that is cut off leaves holes where B-frames were.
UNEVEN = ("variable rate", "cut_tail", "zeroed_tail")


@pytest.mark.parametrize("kind", KINDS)
def test_both_decoders_match_a_plain_full_decode(tmp_path, kind):
    path = KINDS[kind](tmp_path)
    for count in (5, 11):
        for decoder in ("av", "decord"):
            assert np.array_equal(read_frames(path, count, decoder), plain_decode(path, count))
        if kind not in UNEVEN:
            assert np.array_equal(sample(path, count).pixels, plain_decode(path, count))
            assert np.array_equal(sample(path.read_bytes(), count).pixels, plain_decode(path, count))


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in (*UNEVEN, "wide pixels")])
def test_a_grid_with_a_step_for_each_frame_is_a_plain_full_decode(tmp_path, kind):
    path = KINDS[kind](tmp_path)
    pictures = [frame.pixels for frame in grid(path, 0.1)]
    assert np.array_equal(pictures, plain_decode(path, len(pictures)))


@pytest.mark.parametrize("seed", range(8))
def test_the_chosen_frames_are_the_middles_of_equal_parts(tmp_path, monkeypatch, seed):
    total, count, gop, b_frames = np.random.default_rng(seed).integers((1, 1, 2, 0), (120, 12, 40, 5)).tolist()
    path = write_video(tmp_path / "a.mp4", numbered_frames(total), g=str(gop), bf=str(b_frames))
    # An ordinary file must not need the slow way.
    monkeypatch.setattr(sampling, "_sample_surely", None)
    for decoder in ("av", "decord"):
        numbers = [frame_number(frame) for frame in read_frames(path, count, decoder)]
        assert numbers == [int((i + 0.5) * total / count) for i in range(count)]


def test_decord_gets_ordinary_files_and_pyav_takes_over_without_it(tmp_path, monkeypatch):
    pytest.importorskip("decord")
    path = KINDS["h264"](tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(sampling, "decode_sparse", None)
        assert np.array_equal(read_frames(path, decoder="decord"), plain_decode(path))
    monkeypatch.setattr(with_decord, "find_spec", lambda _: None)
    monkeypatch.setattr(sampling, "decode_with_decord", None)
    assert np.array_equal(read_frames(path, decoder="decord"), plain_decode(path))


def test_a_mirrored_clip_is_shown_mirrored(tmp_path):
    path = write_video(tmp_path / "a.mp4", FRAMES, prepare=lambda _, stream: stream.set_display_rotation(0, hflip=True))
    assert [frame_number(frame[:, ::-1]) for frame in read_frames(path, 2)] == [15, 45]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_cover_art_is_not_the_video(tmp_path, suffix):
    with av.open(str(tmp_path / f"a{suffix}"), "w") as container:
        cover, stream = container.add_stream("mjpeg", 10, pix_fmt="yuvj420p"), container.add_stream("libx264", 10)
        cover.codec_context.width = cover.codec_context.height = 320
        stream.codec_context.width, stream.codec_context.height = 96, 64
        for target, pictures in ((cover, numbered_frames(1, 320, 320)), (stream, FRAMES)):
            for picture in [*map(av.VideoFrame.from_ndarray, pictures), None]:
                container.mux(target.encode(picture))
    for decoder in ("av", "decord"):
        assert [frame_number(frame) for frame in read_frames(tmp_path / f"a{suffix}", 2, decoder)] == [15, 45]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_a_range_takes_frames_from_its_own_stretch(tmp_path, name):
    path = write_video(tmp_path / name, numbered_frames(200), g="25")
    assert [frame_number(frame) for frame in read_frames(VideoRange(path, 11, 13))] == [112, 116, 120, 124, 128]
    assert [frame_number(frame) for frame in read_frames(VideoRange(path, 19, 30), 2)] == [192, 197]
    with pytest.raises(VideoError, match="no frame there"):
        read_frames(VideoRange(path, 40, 50))


def test_a_folder_of_frames_is_read_in_numeric_order(tmp_path):
    for number, frame in enumerate(FRAMES[:20]):
        Image.fromarray(frame).save(tmp_path / f"img_{number}.PNG")
    (tmp_path / "._img_0.PNG").write_bytes(b"junk")
    assert [frame_number(frame) for frame in read_frames(tmp_path)] == [2, 6, 10, 14, 18]


def test_models_see_wide_pixels_as_they_are_shown(tmp_path):
    assert Clip.of(sample(KINDS["wide pixels"](tmp_path), 5)).pixels().shape == (5, 64, 192, 3)


def sound_only(path):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.float32), "fltp", "mono")
        frame.sample_rate = 8000
        container.mux(stream.encode(frame) + stream.encode())


def no_moov(path):
    data = write_video(path, FRAMES).read_bytes()
    path.write_bytes(data[: data.index(b"moov") - 4])


def damaged_middle(path):
    with av.open(str(write_video(path, FRAMES))) as container:
        position = list(container.demux())[30].pos
    replace_bytes(path, position, b"\xff" * 8)


def playlist(text):
    def build(path):
        write_video(path.with_name("real.ts"), FRAMES)
        path.write_text(text)

    return build


def huge(path):
    path.write_bytes(b"YUV4MPEG2 W16000 H9000 F10:1 C420\nFRAME\n" + bytes(1000))


BAD = {
    "absent": (lambda path: None, "no such file"),
    "empty": (lambda path: path.touch(), "empty"),
    "text": (lambda path: path.write_text("hello " * 500), "no video"),
    "no moov": (no_moov, "damaged"),
    "sound only": (sound_only, "no video stream"),
    "damaged middle": (damaged_middle, "all later frames build on the damage"),
    "HLS": (playlist("#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\nreal.ts\n#EXT-X-ENDLIST\n"), "playlist"),
    "concat": (playlist("ffconcat version 1.0\nfile real.ts\n"), "playlist"),
    "too large": (huge, "limit of 8192×4320"),
    "too long": (lambda path: write_video(path, FRAMES[:30], times=range(0, 1_500_000, 50_000)), "limit of 24 hours"),
}


@pytest.mark.parametrize("decoder", ["av", "decord"])
@pytest.mark.parametrize("kind", BAD)
def test_bad_files_are_refused_with_their_cause(tmp_path, kind, decoder):
    build, message = BAD[kind]
    build(tmp_path / "a.mp4")
    with pytest.raises(VideoError, match=message):
        read_frames(tmp_path / "a.mp4", decoder=decoder)


def test_a_file_name_is_never_a_protocol(tmp_path, monkeypatch):
    write_video(tmp_path / "concat:a.mp4", FRAMES)
    monkeypatch.chdir(tmp_path)
    for decoder in ("av", "decord"):
        assert frame_number(read_frames("concat:a.mp4", 1, decoder)[0]) == 30


@pytest.mark.parametrize("matrix", [3, 8, 10, 11, 12, 13, 14])
def test_colour_matrices_that_the_scaler_refuses_are_read_as_the_nearest(tmp_path, matrix):
    path = write_video(tmp_path / "plain.mp4", FRAMES[:10])

    def tagged(number):
        return filtered(path, tmp_path / f"{number}.mp4", f"h264_metadata=matrix_coefficients={number}")

    nearest = plain_decode(tagged(9 if matrix == 10 else 5))
    for decoder in ("av", "decord"):
        assert np.array_equal(read_frames(tagged(matrix), decoder=decoder), nearest)


@pytest.mark.parametrize("suffix", [".mp4", ".ts", ".h264"])
@pytest.mark.parametrize(("degrees", "flip"), [(90, 0), (180, 0), (-90, 0), (0, 1), (90, 1)])
def test_rotation_in_an_sei_message_holds_for_every_frame(tmp_path, suffix, degrees, flip):
    """The message is on the first frame alone. H.264 mirrors first, and then turns anticlockwise."""
    payload = (flip << 22 | degrees % 360 * 0x10000 // 360 << 5 | 0b01001).to_bytes(3)
    data = write_video(tmp_path / "plain.h264", numbered_frames(100), g="10", bf="0").read_bytes()
    first_slice = data.index(b"\0\0\1\x65")
    unit = b"\0\0\1\6\x2f\3" + payload + b"\x80"
    (tmp_path / "sei.h264").write_bytes(data[:first_slice] + unit + data[first_slice:])
    path = remux([tmp_path / "sei.h264"], tmp_path / f"a{suffix}")
    stored = plain_decode(tmp_path / "plain.h264", 100)
    shown = np.rot90(stored[:, :, ::-1] if flip else stored, degrees // 90, (1, 2))
    assert np.array_equal(read_frames(path, 5, "decord"), shown[10::20])
    assert np.array_equal(read_frames(VideoRange(path, 8, 9), 1), shown[85:86])
    assert np.array_equal([frame.pixels for frame in grid(path, 2)], shown[10::20])


@pytest.mark.parametrize("bits", [10, 12, 16])
@pytest.mark.parametrize("pixels", ["gray16le", "rgb48le"])
@pytest.mark.parametrize("name", ["a.mkv", "frames/%02d.png", "frames/%02d.tif"])
def test_sixteen_bit_files_are_scaled_by_the_bits_that_they_use(tmp_path, name, pixels, bits):
    levels = [2, 2, 200, 200, 100, 100, 2, 2]
    (tmp_path / "frames").mkdir()
    codec = {"mkv": "ffv1", "png": "png", "tif": "tiff"}[name[-3:]]
    with av.open(str(tmp_path / name), "w") as container:
        stored = {"png": pixels[:-2] + "be", "ffv1": pixels.replace("rgb48", "gbrp16")}.get(codec, pixels)
        stream = container.add_stream(codec, 25, {"g": "1"}, pix_fmt=stored, width=16, height=8)
        for level in levels:
            values = np.full((8, 16) if pixels == "gray16le" else (8, 16, 3), level << bits - 8, np.uint16)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(values, pixels)))
        container.mux(stream.encode())
    path = tmp_path / name.partition("/")[0]
    assert read_frames(path, 8).mean((1, 2, 3)) == pytest.approx(levels, abs=1.5)
    # A dark stretch is not brightened.
    assert read_frames(VideoRange(path, 0, 0.08), 1).mean() == pytest.approx(2, abs=1.5)
    assert [frame.pixels.mean() for frame in grid(path, 0.04)] == pytest.approx(levels, abs=1.5)


def test_raw_jpegs_are_turned_as_their_exif_says(tmp_path):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "a camera"
    with (tmp_path / "a.mjpeg").open("wb") as file:
        for frame in FRAMES[:10]:
            Image.fromarray(np.rot90(frame)).save(file, "JPEG", exif=exif)
    assert [frame_number(frame) for frame in read_frames(tmp_path / "a.mjpeg", 2)] == [2, 7]


def test_a_still_picture_is_no_clip(tmp_path):
    Image.fromarray(FRAMES[0]).save(tmp_path / "photo", "JPEG")
    with pytest.raises(VideoError, match="still picture"):
        read_frames(tmp_path / "photo")


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (av.error.MemoryError(errno.ENOMEM, "Cannot allocate memory"), "not enough memory"),
        (av.error.PermissionError(errno.EACCES, "Permission denied"), "does not let it be opened"),
    ],
)
def test_troubles_of_the_system_are_not_called_damage(tmp_path, monkeypatch, error, message):
    path = KINDS["three frames"](tmp_path)
    monkeypatch.setattr(av, "open", Mock(side_effect=error))
    with pytest.raises(VideoError, match=message):
        read_frames(path)
