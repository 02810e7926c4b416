"""Seeded ways to spoil bytes, JSON and whole files."""

import io
import json
import zipfile

ODD_VALUES = [
    *(None, True, False, 0, 1, -1, 3, 10**6, 2**31, 10**30, 0.5, -1e308, float("nan")),
    *("", "x", "\ud800", "9" * 5000, [], [[]], [0], [None, None], {}, {"": {}}, {"0": 1}),
]
ODD_BYTES = [b"\0", b"\xff", b"\x7f", b"\x01", b"\xff" * 8, bytes(8), b'"', b"\n", b","]


def in_bytes(data, random):
    """Overwritten, cut, shortened or repeated, most often near the start, where headers lie."""
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 8])):
        at = int(len(data) * random.random() ** random.choice([1, 1, 3]))
        odd = random.choice([*ODD_BYTES, random.randbytes(1), random.randbytes(4)])
        match random.randrange(12):
            case 0:
                del data[at:]
            case 1:
                del data[at : at + len(odd)]
            case 2:
                data[at:at] = data[at : at + 40]
            case _:
                data[at : at + len(odd)] = odd
    return bytes(data)


def in_json(value, random):
    """A copy with one value, at any depth, removed or replaced."""
    top = [json.loads(json.dumps(value))]
    holders, places = [top], []
    for holder in holders:
        keys = list(holder if isinstance(holder, dict) else range(len(holder)))
        keys = random.sample(keys, min(len(keys), 40))  # a vocabulary would take every turn
        places += [(holder, key) for key in keys]
        holders += [holder[key] for key in keys if isinstance(holder[key], dict | list)]
    holder, key = random.choice(places)
    if holder is not top and random.random() < 0.2:
        del holder[key]
    elif isinstance(holder[key], str) and holder[key].startswith('{"'):  # JSON inside JSON
        holder[key] = json.dumps(in_json(json.loads(holder[key]), random))
    else:
        holder[key] = random.choice(ODD_VALUES)
    return top[0]


def in_file(name, data, random):
    """Mostly inside a zip's member or a JSON value, since noise alone fails the first check."""
    if random.random() < 0.15:
        return in_bytes(data, random)
    if name.endswith(".json"):
        return json.dumps(in_json(json.loads(data), random)).encode()
    if name.endswith(".safetensors") and random.random() < 0.6:
        end = 8 + int.from_bytes(data[:8], "little")
        header = in_file(".json", data[8:end], random)
        return len(header).to_bytes(8, "little") + header + data[end:]
    if not data.startswith(b"PK"):
        return in_bytes(data, random)
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(new := io.BytesIO(), "w") as out:
        unlucky = random.choice([member for member in old.namelist() if member[-1] != "/"])
        for member in old.namelist():
            whole = old.read(member)
            out.writestr(member, in_file(member, whole, random) if member == unlucky else whole)
    return new.getvalue()
