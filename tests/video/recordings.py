"""Recordings with odd times and damage, and the decoders' work done in this process."""

from fractions import Fraction

import av
import numpy as np
from av.bitstream import BitStreamFilterContext

from cpde_video.decoding.choice import by_time
from cpde_video.decoding.grid import read_grid
from cpde_video.decoding.read import sample_frames
from cpde_video.decoding.sampling import Sampling
from tests.helpers import frame_number


def sample(source, count, threads=2):
    return sample_frames(source, Sampling(count, by_time, threads=threads))


def sampled_numbers(source, count):
    return [frame_number(picture) for picture in sample(source, count).pixels]


def grid(source, step_seconds, longest_side=500, first_step=0, frame_rate=None):
    return list(read_grid(source, step_seconds, longest_side, first_step, frame_rate))


def grid_numbers(source, step_seconds, **options):
    return {frame.step: frame_number(frame.pixels) for frame in grid(source, step_seconds, **options)}


def replace_bytes(path, start, replacement):
    data = path.read_bytes()
    path.write_bytes(data[:start] + replacement + data[start + len(replacement) :])
    return path


def stored_packets(path):
    with av.open(str(path)) as container:
        return [packet for packet in container.demux(video=0) if packet.size]


def remux(sources, target, change=lambda packets: packets):
    with av.open(str(target), "w") as output:
        inputs = [av.open(str(source)) for source in sources]
        stream = output.add_stream_from_template(inputs[0].streams.video[0])
        for number, packet in enumerate(change([packet for each in inputs for packet in each.demux() if packet.size])):
            if len(sources) > 1 or packet.pts is None:
                packet.time_base, packet.pts, packet.dts, packet.duration = Fraction(1, 10), number, number, 1
            packet.stream = stream
            output.mux(packet)
    return target


def filtered(source, target, description):
    """Through one of FFmpeg's bitstream filters."""
    with av.open(str(source)) as container, av.open(str(target), "w") as output:
        stream = output.add_stream_from_template(container.streams.video[0])
        bitstream_filter = BitStreamFilterContext(description, container.streams.video[0], stream)
        for packet in (packet for packet in container.demux() if packet.size):
            time_base = packet.time_base
            for changed in bitstream_filter.filter(packet):
                changed.stream, changed.time_base = stream, time_base
                output.mux(changed)
    return target


def write_with_sound(path, frames, delay_frames, sound_seconds, codec="libx264", **options):
    """At 10 frames a second, with sound from 0 s."""
    with av.open(str(path), "w") as container:
        picture = container.add_stream(codec, 10, options, width=96, height=64)
        sound = container.add_stream("mp2" if path.suffix == ".ts" else "pcm_s16le", 32000, layout="mono")
        for number in range(max(round(10 * sound_seconds), delay_frames + len(frames))):
            if number < 10 * sound_seconds:
                silence = av.AudioFrame.from_ndarray(np.zeros((1, 3200), np.int16), "s16", "mono")
                silence.sample_rate, silence.pts = 32000, 3200 * number
                container.mux(sound.encode(silence))
            if 0 <= number - delay_frames < len(frames):
                frame = av.VideoFrame.from_ndarray(frames[number - delay_frames], "rgb24")
                frame.pts = number
                container.mux(picture.encode(frame))
        container.mux(picture.encode() + sound.encode())
    return path
