"""Vega-Lite charts, written as plain specifications so that no page waits for Altair to load."""

from typing import Any

import streamlit as st

Spec = dict[str, Any]

_STATUS_COLORS = {
    "moving": "#009E73",
    "with rider": "#009E73",
    "stopped": "#E69F00",
    "standing": "#E69F00",
    "not standing": "#CC79A7",
    "parked": "#3D9BE0",
    "without rider": "#3D9BE0",
    "no status": "#8C939D",
}


def _field(name: str, kind: str = "quantitative", **more: object) -> Spec:
    return {"field": name, "type": kind, **more}


def speed_over_time(history: list[dict[str, object]], frame: int, frame_count: int) -> None:
    statuses = list(dict.fromkeys(str(row["status"]) for row in history))
    scale = {"domain": statuses, "range": [_STATUS_COLORS[status] for status in statuses]}
    legend = None if statuses == ["no status"] else {"orient": "top", "title": None, "offset": 4}
    speed = _field("speed", title="speed, m/s", scale={"zero": True}, axis={"tickCount": 3, "tickMinStep": 0.5})
    spec = {
        "encoding": {
            "x": _field(
                "frame", scale={"domain": [0, frame_count - 1], "nice": False}, axis={"grid": False, "titlePadding": 2}
            )
        },
        "layer": [
            {"mark": {"type": "line", "color": "#8090a880"}, "encoding": {"y": speed}},
            {
                "mark": {"type": "circle", "opacity": 1, "size": 26, "tooltip": True},
                "encoding": {"y": speed, "color": _field("status", "nominal", scale=scale, legend=legend)},
            },
            {"transform": [{"filter": "datum.now"}], "mark": {"type": "rule", "color": "#E21E6E"}},
        ],
    }
    rows = [row | {"now": row["frame"] == frame} for row in history]
    st.vega_lite_chart(rows, spec, height=170, alt="Speed and status over time")
