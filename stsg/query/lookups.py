"""The answers that are words: an object's class, status, direction or heading, and facts about the scene."""

from collections import Counter

import numpy as np

from stsg.query import accounts
from stsg.query import program as p
from stsg.query.arrays.columns import TRUE
from stsg.query.arrays.pairs import Pairs
from stsg.query.arrays.view import STATUS_UNKNOWN
from stsg.query.engine.run import Run
from stsg.query.halt import Halt
from stsg.query.inventory import FEWEST_OF_MANY, MANY, inventory_text
from stsg.query.units import UNITS, format_number, unit_of
from stsg.scene.geometry import SECTORS, Array
from stsg.scene.road import Layer
from stsg.scene.taxonomy import EGO, STATUSES

GROUNDS: tuple[Layer, ...] = ("crossing", "bike lane", "bus lane", "parking area", "pavement", "junction", "road")
_HEADINGS = ("same direction", "left", "opposite direction", "right")


def traits_of(run: Run, lookup: p.Lookup, rows: Array) -> list[str]:
    view, entities = run.view, run.view.entity[rows].tolist()
    if lookup.trait == "name":
        return view.row_labels[rows].tolist()
    if lookup.trait == "class":
        return [view.classes[entity] for entity in entities]
    if lookup.trait == "kind":
        kinds = [*view.scene.entity_kinds, EGO]
        if coarse := next((kinds[entity] for entity in entities if kinds[entity] == view.classes[entity]), None):
            raise Halt("not in the data", f"The data does not say what kind of {coarse} it is.")
        return [kinds[entity] for entity in entities]
    if lookup.trait == "size":
        view.lacking(("sizes",))
        sizes_m = view.size_wlh_m[rows][~np.isnan(view.size_wlh_m[rows, 0])]
        return [f"{length:.1f} m long, {width:.1f} m wide, {height:.1f} m tall" for width, length, height in sizes_m]
    if lookup.trait == "status":
        codes = view.status[rows].tolist()
        if codes and max(codes) >= STATUS_UNKNOWN:
            label = view.row_labels[rows[codes.index(max(codes))]]
            raise Halt("not in the data", f"The data gives no status for {label}.", [label])
        return [STATUSES[code] for code in codes]
    if lookup.trait == "ground":
        return _ground(run, rows)
    references = run.reference(p.single(lookup.to))
    run.trace.anchor = references[:1]
    # Over a span, each is seen from the reference of its own frame.
    in_frame = np.full(view.scene.frame_count, -1)
    in_frame[view.frame[references]] = references
    if (seen_from := in_frame[view.frame[rows]]).min(initial=0) < 0:
        return []
    pairs = Pairs(view, rows, seen_from)
    if (pairs.subject == pairs.other).any():
        raise Halt("not in the data", "An object has no direction from itself.")
    if lookup.trait == "coordinates":
        return [_coordinates(offset_m) for offset_m in pairs.offset_m]
    if lookup.trait == "facing":
        return [_HEADINGS[quarter] for quarter in np.round(pairs.heading_deg / 90).astype(int)]
    if lookup.trait == "heading":
        quarters = np.nan_to_num(np.angle(pairs.velocity_mps) / (np.pi / 2)).round().astype(int)
        if np.isnan(view.speed_mps[rows]).any() or not view.moving[rows].all():
            raise Halt("no such object", "It is not in motion, so it has no direction of travel.")
        return [_HEADINGS[quarter] for quarter in quarters]
    sectors = [SECTORS[code] for code in pairs.sector]
    return list(sectors) if lookup.trait == "direction" else [sector.split()[-1] for sector in sectors]


def _coordinates(offset_m: complex) -> str:
    along, across = ("ahead" if offset_m.real >= 0 else "behind"), ("left" if offset_m.imag >= 0 else "right")
    return f"{abs(offset_m.real):.1f} m {along}, {abs(offset_m.imag):.1f} m to the {across}"


def _ground(run: Run, rows: Array) -> list[str]:
    """The most particular part of the map that each is on."""
    road = run.view.road
    if run.view.lacking(("road",))[rows].any():
        raise Halt("not in the data", "The map does not reach that far.")
    on = {name: run.values(p.OnMap(name), rows) == TRUE for name in GROUNDS if road.has(name)}
    return [next((name for name in on if on[name][at]), "off the road") for at in range(len(rows))]


def listing(run: Run, asked: p.Listing) -> str:
    view = run.view
    if asked.span is not None:
        run.window = run.window_of(asked.span)
    rows = run.subject(asked.of)
    rows = rows[np.unique(view.entity[rows], return_index=True)[1]]
    values = run.values_beside(asked.value, rows, None)
    unit = asked.unit or unit_of(asked.value)
    scale = UNITS[asked.unit][1] if asked.unit else 1.0
    order = np.argsort(values * (1 if asked.first == "min" else -1), kind="stable")

    def said(value: float) -> str:
        if type(asked.value) is p.Timing and asked.value.what == "first frame" and np.isfinite(value):
            return f"frame {value:.0f}"
        return format_number(value / scale, unit) if np.isfinite(value) else "unknown" if np.isnan(value) else "none"

    return ", ".join(f"{view.row_labels[rows[at]]}: {said(float(values[at]))}" for at in order) or "nothing"


def fact(run: Run, tell: p.Tell) -> str:
    view, facts = run.view, run.view.scene.facts
    if tell.topic in ("summary", "events", "hazards"):
        return accounts.tell(run, tell)
    if tell.topic in ("inventory", "statuses"):
        rows = run.subject(tell.of or p.Select())
        rows = rows[np.unique(view.entity[rows], return_index=True)[1]]
        is_rough, is_of_statuses = view.convention.rough_inventories, tell.topic == "statuses"
        names = view.classes if is_rough else [*view.scene.entity_kinds, EGO]
        found = (
            traits_of(run, p.Lookup("status", p.EGO), rows)
            if is_of_statuses
            else [names[one] for one in view.entity[rows]]
        )
        counts = {name: MANY if is_rough and n >= FEWEST_OF_MANY else n for name, n in Counter(found).items()}
        return inventory_text(counts, countable=not is_of_statuses)
    if tell.topic == "frame rate":
        if view.scene.frame_count < 2:
            raise Halt("not in the data", f"{view.scene.name} has only one frame.")
        step_s = float(np.median(np.diff(view.scene.time_s)))
        return f"{1 / step_s:.1f} Hz ({step_s:.2f} s between frames)"
    if tell.topic == "description":
        if not facts.description:
            raise Halt("not in the data", f"{view.scene.name} has no description.")
        return facts.description
    view.lacking(({"time of day": "night", "weather": "rain"}.get(tell.topic, tell.topic),))
    if tell.topic == "time of day":
        return "night" if facts.night else "day"
    return str(facts.city) if tell.topic == "city" else "rain" if facts.rain else "dry"


def frames_of(run: Run, asked: p.Frames) -> str:
    run.window = window = run.window_of(asked.span)
    frames = np.arange(window.first, window.last + 1)
    holds = (run.values(asked.condition, run.view.ego_rows(window.first, window.last)) == TRUE) & window.holds(frames)
    edges = np.flatnonzero(np.diff(holds, prepend=False, append=False)) + window.first
    ranges = (str(first) if end - first == 1 else f"{first} to {end - 1}" for first, end in edges.reshape(-1, 2))
    return ", ".join(ranges) or "none"
