"""JSON, regular expressions and plain bytecode, for about a second."""
import json
import re
import time


def parse_frames(count):
    frames = [{"id": i, "name": f"sensor{i}", "v": [i * 0.5, i, i + 1]} for i in range(count)]
    return json.loads(json.dumps(frames))


def match_logs(count):
    pattern = re.compile(r"(\w+)=(\d+)\s+(?:err|warn)\w*")
    lines = (f"temp={i} warning volt=12 error foo bar baz " * 4 for i in range(count))
    return sum(len(pattern.findall(line)) for line in lines)


def crc_slow(count):
    crc = 0
    for i in range(count):
        for _ in range(8):
            crc = (crc >> 1) ^ 0xA001 if (crc ^ i) & 1 else crc >> 1
    return crc


START = time.process_time()
while time.process_time() - START < 1.0:
    parse_frames(500)
    match_logs(500)
    crc_slow(5000)
